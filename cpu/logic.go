package cpu

import (
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// The kernels here are typed loops without branches. The plain ones widen each element, and call a
// function for it.

func init() {
	for op := range comparisons {
		mixedBuilders[op] = buildComparison
	}
	mixedBuilders["Where"], mixedBuilders["Cast"] = buildWhere, buildCast
	mixedBuilders["ArgMax"], mixedBuilders["ArgMin"] = buildSearch, buildSearch
}

// alongRows returns the kernel that calls body for pieces of the rows of a broadcast.
func (s site) alongRows(body func(c *kernel.Context, walk *ops.Walk, first, count int)) *kernel.Kernel {
	return s.kernel(func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		shapes := make([]tensor.Shape, len(in))
		for i, t := range in {
			shapes[i] = t.Shape
		}
		walk := ops.Broadcasting(out[0], shapes...)
		return kernel.Work{Launch: spread(out[0].Count(), 2, func(c *kernel.Context, _, first, end int) {
			for count := 0; first < end; first += count {
				count = min(end-first, walk.Length()-first%walk.Length())
				body(c, walk, first, count)
			}
		})}
	})
}

func isNaN(x float32) bool { return x != x }

func bit(holds bool) (b byte) {
	if holds {
		b = 1
	}
	return b
}

// comparisons has for each operator whether it holds where its first operand is less, and greater, and equal.
var comparisons = map[graph.Op][3]bool{
	"Less": {true}, "Greater": {1: true}, "Equal": {2: true}, "LessOrEqual": {0: true, 2: true}, "GreaterOrEqual": {1: true, 2: true},
}

func buildComparison(s site) (*kernel.Kernel, error) {
	if s.node.Inputs[0].Type != tensor.Float32 {
		return nil, nil
	}
	holds := comparisons[s.node.Op]
	left, right := int(bit(holds[1])), int(bit(!holds[1]))
	return s.alongRows(func(c *kernel.Context, walk *ops.Walk, first, count int) {
		a, b := floats(c.Inputs[left])[walk.At(left, first):], floats(c.Inputs[right])[walk.At(right, first):]
		compare(c.Outputs[0].Data[first:][:count], a, b, walk.Step(left), walk.Step(right), bit(holds[0] || holds[1]), bit(holds[2]))
	}), nil
}

// compare writes the first of the given bits where a is less than b, and the second where they are equal.
func compare(out []byte, a, b []float32, aStep, bStep int, less, equal byte) {
	for i, j, k := 0, 0, 0; i < len(out); i, j, k = i+1, j+aStep, k+bStep {
		x, y := a[j], b[k]
		out[i] = bit(x < y)&(less^equal) ^ bit(x <= y)&equal
	}
}

func buildWhere(s site) (*kernel.Kernel, error) {
	if s.node.Outputs[0].Type != tensor.Float32 {
		return nil, nil
	}
	return s.alongRows(func(c *kernel.Context, walk *ops.Walk, first, count int) {
		from := func(i int) []uint32 { return tensor.As[uint32](c.Inputs[i].Data)[walk.At(i, first):] }
		ops.ChooseRow(tensor.As[uint32](c.Outputs[0].Data)[first:][:count], c.Inputs[0].Data[walk.At(0, first):], from(1), from(2),
			walk.Step(0), walk.Step(1), walk.Step(2))
	}), nil
}

var casts = map[[2]tensor.Type]func(c *kernel.Context, _ *ops.Walk, first, count int){
	{tensor.Bool, tensor.Float32}:  castBools,
	{tensor.Uint8, tensor.Float32}: castTo[float32, uint8], {tensor.Int32, tensor.Float32}: castTo[float32, int32],
	{tensor.Int64, tensor.Float32}: castTo[float32, int64], {tensor.Int32, tensor.Int64}: castTo[int64, int32],
	{tensor.Int64, tensor.Int32}:   castTo[int32, int64],
	{tensor.Float32, tensor.Int32}: truncate[int32], {tensor.Float32, tensor.Int64}: truncate[int64],
}

func buildCast(s site) (*kernel.Kernel, error) {
	if cast := casts[[2]tensor.Type{s.node.Inputs[0].Type, s.node.Outputs[0].Type}]; cast != nil {
		return s.alongRows(cast), nil
	}
	return nil, nil
}

func castTo[To, From tensor.Number](c *kernel.Context, _ *ops.Walk, first, count int) {
	out := tensor.Elements[To](c.Outputs[0])[first:][:count]
	for i, x := range tensor.Elements[From](c.Inputs[0])[first:][:count] {
		out[i] = To(x)
	}
}

// truncate goes by way of int64, as the plain kernel does, so the two agree beyond the range too.
func truncate[To tensor.Integer](c *kernel.Context, _ *ops.Walk, first, count int) {
	out := tensor.Elements[To](c.Outputs[0])[first:][:count]
	for i, x := range firstInput(c)[first:][:count] {
		out[i] = To(int64(x))
	}
}

func castBools(c *kernel.Context, _ *ops.Walk, first, count int) {
	out := tensor.As[uint32](c.Outputs[0].Data)[first:][:count]
	for i, x := range c.Inputs[0].Data[first:][:count] {
		out[i] = uint32(-int32(x)>>8) & math.Float32bits(1)
	}
}

// buildSearch finds the extreme of each line, and then its first place. If that is NaN, so is the element.
func buildSearch(s site) (*kernel.Kernel, error) {
	attrs, set, extreme := s.node.Attrs.Reader(), s.set, isa.Greatest
	if s.node.Inputs[0].Type != tensor.Float32 || attrs.Bool("select_last_index", false) {
		return nil, nil
	}
	if s.node.Op == "ArgMin" {
		extreme = isa.Least
	}
	axis := attrs.Int("axis", 0)
	return s.kernel(func(in []*tensor.Tensor, _ []tensor.Shape) kernel.Work {
		outer, along, inner := ops.Around(in[0].Shape, axis)
		all := threeAxes{outer, along, inner}.blocks(set, along)
		return kernel.Work{WorkerScratch: all.width * floatSize, Launch: all.each(1, func(c *kernel.Context, worker int, b block) {
			x, extremes, apart := b.in(firstInput(c)), tensor.As[float32](c.WorkerScratch(worker)), 1
			if b.reduce(extreme, extremes, x, 1); b.byRows {
				apart = along
			}
			for line, sought := range extremes[:b.count()] {
				place := 0
				for at := line * apart; place < along-1 && x.Data[at] != sought && !isNaN(x.Data[at]); at += inner {
					place++
				}
				tensor.Elements[int64](c.Outputs[0])[b.figure+line] = int64(place)
			}
		})}
	}), nil
}
