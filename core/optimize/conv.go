package optimize

import (
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// splitBatchNorm writes a BatchNormalization by constants as x·scale + shift. The two factors then
// fold, and absorbIntoConv takes them into the convolution before, if there is one.
func splitBatchNorm(p *graph.Patch, n *graph.Node) []*graph.Value {
	x := n.Input(0)
	if n.Op != "BatchNormalization" || len(x.Shape) < 2 || slices.ContainsFunc(n.Inputs[1:], func(v *graph.Value) bool {
		return v.Const == nil || v.Type != x.Type || !v.Shape.Equal(x.Shape[1:2])
	}) {
		return nil
	}
	gain, bias, mean, variance := n.Inputs[1], n.Inputs[2], n.Inputs[3], n.Inputs[4]
	epsilon := graph.Number(x.Type, n.Attrs.Reader().Float("epsilon", 1e-5))
	scale := p.Add("Div", nil, gain, p.Add("Sqrt", nil, p.Add("Add", nil, variance, epsilon)))
	shift := p.Add("Sub", nil, bias, p.Add("Mul", nil, mean, scale))
	rank := len(x.Shape) - 1
	return only(p.Add("Add", nil, p.Add("Mul", nil, x, column(p, scale, rank)), column(p, shift, rank)))
}

// absorbIntoConv takes a constant factor or addend for each channel into the constant weights and
// bias of the convolution that it follows, if nothing else reads that. An infinite factor would
// turn sums of mixed signs into NaN.
func absorbIntoConv(p *graph.Patch, n *graph.Node) []*graph.Value {
	for y, operand := range Operands(n, "Mul", "Add") {
		conv := y.From("Conv")
		if conv == nil || !y.UsedOnce() || !isPerChannel(operand, y) {
			continue
		}
		x, weights, bias := conv.Inputs[0], conv.Inputs[1], conv.Input(2)
		if weights.Const == nil || bias != nil && bias.Const == nil || !isFinite(operand.Const) {
			continue
		}
		switch {
		case bias != nil:
			bias = p.Add(n.Op, nil, bias, column(p, operand, 1))
		case n.Op == "Add":
			bias = p.Add("Expand", nil, column(p, operand, 1), graph.Ints(weights.Const.Shape[0]))
		}
		if n.Op == "Mul" {
			weights = p.Add("Mul", nil, weights, column(p, operand, len(weights.Shape)))
		}
		return p.Copy(conv, conv.Attrs, x, weights, bias)
	}
	return nil
}

// isPerChannel reports whether a constant has one element, or one for each channel of y, and
// broadcasts against y without changing its shape.
func isPerChannel(constant, y *graph.Value) bool {
	if constant.Const == nil || !y.Ranked {
		return false
	}
	channels := slices.Repeat(graph.Shape{graph.Fixed(1)}, len(y.Shape))
	channels[1] = y.Shape[1]
	return constant.Shape.Within(channels)
}

func isFinite(t *tensor.Tensor) bool {
	return !slices.ContainsFunc(tensor.Widen[float64](t), func(x float64) bool { return math.IsInf(x, 0) || math.IsNaN(x) })
}

// column reshapes a value to the given rank, with all its elements along the first axis.
func column(p *graph.Patch, v *graph.Value, rank int) *graph.Value {
	sizes := slices.Repeat([]int{1}, rank)
	sizes[0] = -1
	return p.Add("Reshape", nil, v, graph.Ints(sizes...))
}
