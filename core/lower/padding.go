package lower

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/optimize"
	"github.com/plait-runtime/plait/core/tensor"
)

// absorbPad takes a Pad into the padding of the convolution that reads it, with or without a Transpose
// between them. It must add zeros, to spatial axes alone, and fewer than the kernel is long. A pool
// would not treat them as it treats its own padding.
func absorbPad(p *graph.Patch, n *graph.Node) []*graph.Value {
	if n.Op != "Conv" || !IsFloat32(n) || !n.Inputs[Left].Ranked || !n.Inputs[Right].Ranked {
		return nil
	}
	padded, perm := optimize.Transposed(n.Inputs[Left])
	if padded == nil {
		padded = n.Inputs[Left]
	}
	before, after := ZerosAdded(padded.From("Pad"))
	window := ops.ReadWindow(n.Attrs.Reader())
	if before == nil || window.AutoPad == "SAME_UPPER" || window.AutoPad == "SAME_LOWER" {
		return nil
	}
	before, after = permuted(before, perm), permuted(after, perm)
	kernel, known := n.Inputs[Right].Shape[2:].Sizes()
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
	if inputs[Left] = padded.Producer.Inputs[0]; perm != nil {
		inputs[Left] = p.Transpose(inputs[Left], perm)
	}
	return p.Copy(n, n.Attrs.Without("auto_pad").With("pads", tensor.Int64s(pads)), inputs...)
}

const maxAbsorbed = 1 << 16

// ZerosAdded returns how many zeros a Pad puts at the ends of each axis, or nil if it may do anything else.
func ZerosAdded(pad *graph.Node) (before, after []int) {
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
