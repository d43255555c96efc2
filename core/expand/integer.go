package expand

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// The products of quantized operands. Each becomes the one chain that back ends fuse: MatMulInteger
// or ConvInteger, then what Rescale adds, and then any float bias and QuantizeLinear.
func init() {
	register(
		Op{Name: "QLinearMatMul", Since: 10, Required: 8, Expand: qLinearMatMul},
		Op{Name: "QLinearConv", Since: 10, Required: 8, Optional: 1, Expand: qLinearConv},
		Op{Name: "com.microsoft.QLinearConv", Required: 8, Optional: 1, Expand: inEitherLayout(qLinearConv)},
		Op{Name: "com.microsoft.QGemm", Required: 2, Optional: 7, Expand: qGemm},
		Op{Name: "com.microsoft.MatMulIntegerToFloat", Required: 4, Optional: 3, Expand: matMulIntegerToFloat},
		Op{Name: "com.microsoft.DynamicQuantizeMatMul", Required: 3, Optional: 2, Expand: dynamicQuantizeMatMul},
	)
}

// Rescale returns what the sums of an integer product stand for: Add of an int32 bias, if there is
// one, Cast to float32, and Mul by the product of the operands' scales.
func Rescale(p *graph.Patch, sums, bias, aScale, bScale *graph.Value) *graph.Value {
	if bias != nil {
		sums = p.Add("Add", nil, sums, bias)
	}
	return p.Add("Mul", nil, inFloat32(p, sums), p.Add("Mul", nil, inFloat32(p, aScale), inFloat32(p, bScale)))
}

func inFloat32(p *graph.Patch, v *graph.Value) *graph.Value { return Cast(p, v, tensor.Float32) }

// Leading gives a vector of scales or biases the given rank, with its elements along the first axis.
// One of a single element becomes a scalar, and one of several axes stays as it is.
func Leading(p *graph.Patch, v *graph.Value, rank int) *graph.Value {
	switch {
	case v == nil || len(v.Shape) == 0:
		return v
	case v.Shape.Count().Is(1):
		return p.Add("Reshape", nil, v, graph.Ints())
	case len(v.Shape) > 1 || rank < 2:
		return v
	}
	return p.Add("Unsqueeze", nil, v, graph.Ints(tensor.FirstAxes(rank)[1:]...))
}

func qLinearMatMul(n *Node) []*graph.Value {
	a, aScale, aZero, b, bScale, bZero := n.Inputs[0], n.Inputs[1], n.Inputs[2], n.Inputs[3], n.Inputs[4], n.Inputs[5]
	var sums *graph.Value
	if ops.Float8s.Has(a.Type) || ops.Float8s.Has(b.Type) { // Their zero points are 0.
		sums = n.Add("MatMul", nil, inFloat32(n.patch, a), inFloat32(n.patch, b))
	} else {
		sums = n.Add("MatMulInteger", nil, a, b, aZero, bZero)
	}
	y := Rescale(n.patch, sums, nil, perRow(n, aScale, b), Leading(n.patch, bScale, 1))
	if !aScale.Ranked || !bScale.Ranked { // A scale of one element may have added axes.
		y = n.reshapeLike(y, sums)
	}
	return only(n.Add("QuantizeLinear", nil, y, inFloat32(n.patch, n.Inputs[6]), n.Inputs[7]))
}

// perRow makes a column of a vector of scales, unless the product is by a vector and so has no columns.
func perRow(n *Node, scale, b *graph.Value) *graph.Value {
	if scale.Ranked && (b.Ranked || len(scale.Shape) != 1 || scale.Shape[0].Is(1)) {
		return Leading(n.patch, scale, min(len(b.Shape), 2))
	}
	rank := n.Add("Max", nil, n.rank(scale), n.Add("Min", nil, n.rank(b), graph.Ints(2)))
	return n.Reshape(scale, n.Slice(n.List(n.Add("Shape", nil, scale), graph.Ints(1)), 0, graph.Ints(0), rank))
}

func qLinearConv(n *Node) []*graph.Value {
	sums := n.Add("ConvInteger", n.PassOn(), n.Inputs[0], n.Inputs[3], n.Inputs[2], n.Inputs[5])
	perChannel := func(v *graph.Value) *graph.Value {
		switch {
		case v == nil:
		case len(v.Shape) > 1 && !v.Shape.Count().Is(1):
			n.Failf("a scale or the bias has shape %v, expected an element for each channel", v.Shape)
		case !v.Ranked || !sums.Ranked && len(v.Shape) > 0:
			return n.Reshape(v, graph.Ints(-1), n.spatialOnes(n.Inputs[3]))
		}
		return Leading(n.patch, v, len(sums.Shape)-1)
	}
	y := Rescale(n.patch, sums, perChannel(n.Input(8)), perChannel(n.Inputs[1]), perChannel(n.Inputs[4]))
	return only(n.Add("QuantizeLinear", nil, y, n.Inputs[6], n.Inputs[7]))
}

func qGemm(n *Node) []*graph.Value {
	operand := func(v *graph.Value, name string) *graph.Value {
		if v != nil && v.Ranked && len(v.Shape) != 2 {
			n.Failf("input %s has shape %v, expected a matrix", name, v.Shape)
		}
		if n.Bool("trans"+name, false) {
			return n.Transpose(v, tensor.Perm{1, 0})
		}
		return v
	}
	sums, aScale := n.Add("MatMulInteger", nil, operand(n.Inputs[0], "A"), operand(n.Input(3), "B"), n.Input(2), n.Input(5)), n.Inputs[1]
	if alpha := n.Float("alpha", 1); alpha != 1 {
		aScale = n.Add("Mul", nil, aScale, n.Number(aScale, alpha))
	}
	y := Rescale(n.patch, sums, n.Input(6), aScale, n.Input(4))
	if n.Input(7) == nil {
		return only(y)
	}
	return only(n.Add("QuantizeLinear", nil, y, n.Inputs[7], n.Input(8)))
}

func matMulIntegerToFloat(n *Node) []*graph.Value {
	sums := n.Add("MatMulInteger", nil, n.Inputs[0], n.Inputs[1], n.Input(4), n.Input(5))
	y := Rescale(n.patch, sums, nil, Leading(n.patch, n.Inputs[2], 1), Leading(n.patch, n.Inputs[3], 1))
	if bias := n.Input(6); bias != nil {
		y = n.Add("Add", nil, y, inFloat32(n.patch, bias))
	}
	return only(n.Add("CastLike", nil, y, n.Inputs[2]))
}

func dynamicQuantizeMatMul(n *Node) []*graph.Value {
	a := n.AddMany("DynamicQuantizeLinear", nil, 3, n.Inputs[0])
	return only(n.Add("com.microsoft.MatMulIntegerToFloat", nil, a[0], n.Inputs[1], a[1], n.Inputs[2], a[2], n.Input(3), n.Input(4)))
}
