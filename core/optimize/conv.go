package optimize

import (
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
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

// absorbIntoMatMul takes a finite constant factor for each column into the constant weights of the
// MatMul that it follows, and into a constant addend between them, if nothing else reads any of these.
// A single factor is left to the back ends, which need no copy of the weights for it.
func absorbIntoMatMul(p *graph.Patch, n *graph.Node) []*graph.Value {
	for y, factor := range Operands(n, "Mul") {
		if factor.Const == nil || len(factor.Shape) != 1 || factor.Shape[0].Is(1) || !y.UsedOnce() {
			continue
		}
		var bias *graph.Value
		if sum := y.From("Add"); sum != nil {
			for term, addend := range Operands(sum, "Add") {
				if addend.Const != nil && addend.SameShape(&factor.Fact) {
					y, bias = term, addend
				}
			}
		}
		product := y.From("MatMul")
		if product == nil || !y.UsedOnce() || !ops.Floats.Has(y.Type) {
			continue
		}
		weights := product.Inputs[1]
		if weights.Const == nil || !weights.UsedOnce() || len(weights.Shape) != 2 || !weights.Shape[1].Equal(factor.Shape[0]) || !isFinite(factor.Const) {
			continue
		}
		scaled := p.Copy(product, product.Attrs, product.Inputs[0], p.Add("Mul", nil, weights, factor))
		if bias == nil {
			return scaled
		}
		return only(p.Add("Add", nil, scaled[0], p.Add("Mul", nil, bias, factor)))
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
