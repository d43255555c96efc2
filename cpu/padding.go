package cpu

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/optimize"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// absorbPad takes a Pad into the padding of the convolution that reads it, with or without a Transpose
// between them. It must add zeros, to spatial axes alone, and fewer than the kernel is long. A pool
// would not treat them as it treats its own padding.
func absorbPad(p *graph.Patch, n *graph.Node) []*graph.Value {
	if n.Op != "Conv" || !isFloat32(n) || !n.Inputs[inLeft].Ranked || !n.Inputs[inRight].Ranked {
		return nil
	}
	padded, perm := optimize.Transposed(n.Inputs[inLeft])
	if padded == nil {
		padded = n.Inputs[inLeft]
	}
	before, after := zerosAdded(padded.From("Pad"))
	window := ops.ReadWindow(n.Attrs.Reader())
	if before == nil || window.AutoPad == "SAME_UPPER" || window.AutoPad == "SAME_LOWER" {
		return nil
	}
	before, after = permuted(before, perm), permuted(after, perm)
	kernel, known := n.Inputs[inRight].Shape[2:].Sizes()
	if !known || slices.Max(slices.Concat(before[:2], after[:2])) > 0 {
		return nil
	}
	pads := slices.Concat(before[2:], after[2:])
	for i := range pads {
		axis, dilation := i%len(kernel), 1
		if len(window.Pads) > 0 && window.AutoPad != "VALID" {
			pads[i] += window.Pads[i]
		}
		if len(window.Dilations) > 0 {
			dilation = window.Dilations[axis]
		}
		if pads[i] > min(maxAbsorbed, (kernel[axis]-1)*dilation) {
			return nil
		}
	}
	inputs := slices.Clone(n.Inputs)
	if inputs[inLeft] = padded.Producer.Inputs[0]; perm != nil {
		inputs[inLeft] = p.Transpose(inputs[inLeft], perm)
	}
	return p.Copy(n, n.Attrs.Without("auto_pad").With("pads", tensor.Int64s(pads)), inputs...)
}

const maxAbsorbed = 1 << 16

// zerosAdded returns how many zeros a Pad puts at the ends of each axis, or nil if it may do anything else.
func zerosAdded(pad *graph.Node) (before, after []int) {
	if pad == nil || !pad.Outputs[0].Ranked || pad.Attrs.Reader().Text("mode", "constant") != "constant" {
		return nil, nil
	}
	if value := pad.Input(2); value != nil {
		if number, known := value.Scalar(); !known || number != 0 {
			return nil, nil
		}
	}
	rank := len(pad.Outputs[0].Shape)
	axes, knowsAxes := tensor.FirstAxes(rank), true
	if listed := pad.Input(3); listed != nil {
		axes, knowsAxes = listed.Ints()
	}
	pads, known := pad.Inputs[1].Ints()
	if !known || !knowsAxes || slices.ContainsFunc(pads, func(width int) bool { return width < 0 || width > maxAbsorbed }) {
		return nil, nil
	}
	before, after = make([]int, rank), make([]int, rank)
	for i, axis := range axes {
		axis, _ = ops.Axis(axis, rank)
		before[axis], after[axis] = pads[i], pads[len(axes)+i]
	}
	return before, after
}

// buildRowPad serves a Pad that adds zeros to the last axis alone, as to channels, whose rows are short.
func buildRowPad(s site) (*kernel.Kernel, error) {
	before, after := zerosAdded(s.node)
	last, set := len(before)-1, s.set
	if last < 0 || s.node.Outputs[0].Type != tensor.Float32 || slices.Max(slices.Concat(before[:last], after[:last], []int{0})) > 0 {
		return nil, nil
	}
	return s.kernel(func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		length, padded := in[0].Shape[last], out[0][last]
		return kernel.Work{Launch: spread(out[0].Count()/padded, float64(padded), func(c *kernel.Context, _, first, end int) {
			dst := floats(c.Outputs[0])[first*padded : end*padded]
			clear(dst)
			set.Map(isa.Function{Kind: isa.Copy}, isa.Matrix{Data: dst[before[last]:], Stride: padded},
				isa.Matrix{Data: floats(c.Inputs[0])[first*length:], Stride: length}, end-first, length)
		})}
	}), nil
}
