package cuda

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/lower"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register("Conv", family{supports: lower.Windowed})
	register("ConvTranspose", family{supports: lower.Windowed})
	register(opConv, family{build: buildConv})
	register(opDepthwise, family{build: buildConv})
	register(opConvTranspose, family{build: buildConvTranspose})
}

func buildConv(s site) (*kernel.Kernel, error) {
	f, attrs := lower.FusionOf(s.node.Attrs), s.node.Attrs.Reader()
	window, groups := ops.ReadWindow(attrs), attrs.Int("group", 1)
	right := func(w tensor.Shape) factor {
		taps, filters := w[2:].Count(), w[0]/groups
		if w[1] == 0 { // Empty weights may claim any number of taps.
			taps = 0
		}
		return factor{
			groups: extent{groups, filters * w[1] * taps}, taps: extent{taps, 1}, channels: extent{w[1], taps},
			repeats: single, filters: extent{filters, w[1] * taps},
		}
	}
	return s.productKernel(right, func(p product, in []*tensor.Tensor, out tensor.Shape) kernel.Work {
		x, last := in[lower.Left].Shape, len(out)-1
		p.spans, p.pixelStep = window.Spans(x[1:last], in[lower.Right].Shape[2:]), x[last]
		p.rows, p.outStep = out[:last].Count(), out[last]
		if slices.ContainsFunc(p.spans, reachesTooFar) {
			return tooLarge("a window", x)
		}
		if isPointwise(p.spans) && slices.Equal(x[:last], out[:last]) {
			p = p.ofRows(p.rows, p.pixelStep)
		}
		return p.launches().work(epilogueOf(f, p.right.cols()))
	})
}

// reachesTooFar reports whether a position in the padding might wrap around into the image, in 32 bits.
func reachesTooFar(s ops.Span) bool {
	return s.Kernel*s.Dilation > maxElements/2 || s.Before+s.In > maxElements
}

func tooLarge(what string, input tensor.Shape) kernel.Work {
	err := graph.Unsupportedf("%s on the channels-last input %v is too large for a GPU's kernels, which count to %d", what, input, maxElements)
	return kernel.Work{Launch: func(*kernel.Context) error { return err }}
}

// buildConvTranspose multiplies each pixel by all taps, to scratch memory, and then adds what overlaps.
// So no stride makes it multiply by zeros.
func buildConvTranspose(s site) (*kernel.Kernel, error) {
	f, attrs := lower.FusionOf(s.node.Attrs), s.node.Attrs.Reader()
	window, groups := ops.ReadTransposedWindow(attrs, s.node.Version), attrs.Int("group", 1)
	right := func(w tensor.Shape) factor {
		taps, channels := w[2:].Count(), w[0]/groups
		return factor{
			groups: extent{groups, channels * w[1] * taps}, taps: single, channels: extent{channels, w[1] * taps},
			repeats: extent{taps, 1}, filters: extent{w[1], taps},
		}
	}
	return s.productKernel(right, func(p product, in []*tensor.Tensor, out tensor.Shape) kernel.Work {
		x, last := in[lower.Left].Shape, len(out)-1
		spans := window.Spans(x[1:last], in[lower.Right].Shape[2:])
		p = p.ofRows(x[:last].Count(), x[last])
		p.outStep = groups * p.right.cols()
		if x.Count() > 0 && (slices.ContainsFunc(spans, reachesTooFar) || p.results() > maxElements) {
			return tooLarge("the product of all taps", x)
		}
		return p.addingOverlaps(spans, out[:last].Count()).work(epilogueOf(f, p.right.filters.size))
	})
}

type overlapArgs struct {
	products       pointer
	epilogue       epilogue
	spreads        [3]spreadArgs
	fours, groups  divisor
	filters, count int32
}

type spreadArgs struct {
	outputs, stride                divisor
	inputs, taps, dilation, before int32
}

var addOverlaps = entry[overlapArgs]{"overlap", "add_overlaps"}

func (p product) addingOverlaps(spans []ops.Span, pixels int) launches {
	groups, filters := p.right.groups.size, p.right.filters.size
	fours := ceilDiv(filters, 4)
	args := overlapArgs{fours: divisorOf(fours), groups: divisorOf(groups), filters: int32(filters), count: int32(pixels * groups * fours)}
	for i, s := range threeAxes(spans) {
		args.spreads[i] = spreadArgs{divisorOf(s.In), divisorOf(s.Stride), int32(s.Out), int32(s.Kernel), int32(s.Dilation), int32(s.Before)}
	}
	taps, size := launches{queue: func(*kernel.Context, operands) error { return nil }}, 0
	if p.rows == 0 || p.right.depth() == 0 {
		args.spreads[2].taps = 0
	} else {
		taps, size = p.launches(), ceilDiv(p.results(), 4)*chunkBytes
	}
	return launches{size + taps.scratch, func(c *kernel.Context, o operands) error {
		args := args
		args.products, args.epilogue = o.scratch, o.epilogue
		o.epilogue, o.scratch = o.epilogue.sumsTo(o.scratch), o.scratch+pointer(size)
		if err := taps.queue(c, o); err != nil {
			return err
		}
		return addOverlaps.launch(c, smallBlocks(int(args.count)), args)
	}}
}
