package cuda

import (
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/lower"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// productArgs mirrors Product of kernels/product.cuh, as the types below mirror its parts.
type productArgs struct {
	left, right       pointer
	epilogue          epilogue
	window            windowArgs
	batch             batchArgs
	groups            divisor
	rows, cols, depth int32
	outStep           int32
}

type windowArgs struct {
	spans     [3]spanArgs // the innermost first
	channels  divisor
	imageStep int32
}

type spanArgs struct {
	outputs, taps                        divisor
	size, stride, dilation, before, step int32
}

type batchArgs struct {
	rank int32
	axes [maxRank - 2]struct { // the innermost first
		size  divisor
		steps [3]int32
	}
}

// The operands of a walk through a batch of products.
const (
	walkLeft = iota
	walkRight
	walkOut
)

// batchOf returns the first axes of such a walk.
func batchOf(walk *ops.Walk, rank int) batchArgs {
	b := batchArgs{rank: int32(rank)}
	for i, size := range walk.Sizes[:rank] {
		axis := &b.axes[rank-1-i]
		axis.size = divisorOf(size)
		for operand, strides := range walk.Strides {
			axis.steps[operand] = int32(strides[i])
		}
	}
	return b
}

// product is a batch of products, of known sizes. Each row of a left operand is a window on an image.
type product struct {
	*target
	right    factor
	prepared bool // by prepareFactor

	spans     []ops.Span // the outermost first
	pixelStep int
	batch     batchArgs
	count     int // of the batch
	rows      int // of one product
	outStep   int // between rows
}

// ofRows returns the product whose left operand is plain rows, a step apart.
func (p product) ofRows(rows, step int) product {
	p.rows, p.pixelStep, p.spans = rows, step, []ops.Span{{In: rows, Out: rows, Kernel: 1, Stride: 1, Dilation: 1}}
	return p
}

// hasRows reports whether the left operand is plain rows.
func (p product) hasRows() bool {
	return len(p.spans) == 1 && isPointwise(p.spans) && p.spans[0].Stride == 1
}

// isPointwise reports whether each window is one pixel, and none lies in the padding.
func isPointwise(spans []ops.Span) bool {
	for _, s := range spans {
		if s.Kernel > 1 || s.Before > 0 || s.Start(s.Out-1) >= s.In {
			return false
		}
	}
	return true
}

func (p product) results() int { return p.count * p.rows * p.right.groups.size * p.right.cols() }

func (p product) args() productArgs {
	w, step := windowArgs{channels: divisorOf(p.right.channels.size)}, p.pixelStep
	for i, s := range threeAxes(p.spans) {
		w.spans[i] = spanArgs{divisorOf(s.Out), divisorOf(s.Kernel), int32(s.In), int32(s.Stride), int32(s.Dilation), int32(s.Before), int32(step)}
		step *= s.In
	}
	w.imageStep = int32(step)
	return productArgs{
		window: w, batch: p.batch, groups: divisorOf(p.right.groups.size),
		rows: int32(p.rows), cols: int32(p.right.cols()), depth: int32(p.right.depth()), outStep: int32(p.outStep),
	}
}

// threeAxes returns spans as kernels take them: the innermost first, and as many as a volume has.
func threeAxes(spans []ops.Span) (all [3]ops.Span) {
	for i := range all {
		if all[i] = (ops.Span{In: 1, Out: 1, Kernel: 1, Stride: 1, Dilation: 1}); i < len(spans) {
			all[i] = spans[len(spans)-1-i]
		}
	}
	return all
}

// operands is the memory of a product in one run.
type operands struct {
	left, right, scratch pointer
	epilogue             epilogue
}

func (a productArgs) on(o operands) productArgs {
	a.left, a.right, a.epilogue = o.left, o.right, o.epilogue
	return a
}

// launches is the kernels that compute a product, and the bytes of scratch memory that they need.
type launches struct {
	scratch int
	queue   func(c *kernel.Context, o operands) error
}

// work returns the work of a fused node that is these launches.
func (l launches) work(e epilogue) kernel.Work {
	return kernel.Work{Scratch: l.scratch, Launch: func(c *kernel.Context) error {
		return l.queue(c, operands{address(c.Inputs[lower.Left]), address(c.Inputs[lower.Right]), addressOf(c.Scratch()), e.of(c)})
	}}
}

// launches chooses the kernels.
func (p product) launches() launches {
	var l launches
	switch {
	case p.isDepthwise():
		return p.depthwise()
	case p.right.thin():
		return p.direct()
	case p.hasFewRows():
		l = p.fewRows()
	default:
		l = p.tiles(p.tiling())
	}
	if !p.prepared {
		l = p.right.afterPacking(p.precision, l)
	}
	return l
}

// productKernel returns the kernel of a fused node, whose right operand is prepared now if it is a constant.
// What work is given has only that operand filled in, and is a batch of one.
func (s site) productKernel(right func(shape tensor.Shape) factor, work func(p product, in []*tensor.Tensor, out tensor.Shape) kernel.Work) (*kernel.Kernel, error) {
	var prepared []byte
	if constant := s.node.Inputs[lower.Right].Const; constant != nil {
		var err error
		if prepared, err = s.prepareFactor(constant, right(constant.Shape)); err != nil {
			return nil, err
		}
	}
	target := s.target
	k := s.kernel(paths[s.precision].name, func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		return work(product{target: target, right: right(in[lower.Right].Shape), prepared: prepared != nil, count: 1}, in, out[0])
	})
	if prepared != nil {
		k.Packed = map[int][]byte{lower.Right: prepared}
	}
	return k, nil
}
