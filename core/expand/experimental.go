package expand

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// The experimental operators that the standard dropped, and that old models still hold.
func init() {
	register(
		Op{Name: "Affine", Required: 1, Expand: affine},
		Op{Name: "Scale", Required: 1, Expand: func(n *Node) []*graph.Value { return only(n.scaledBy("scale", n.Inputs[0])) }},
		Op{Name: "ScaledTanh", Required: 1, Expand: scaledAround("Tanh")},
		Op{Name: "ParametricSoftplus", Required: 1, Expand: scaledAround("Softplus")},
		Op{Name: "ImageScaler", Required: 1, Expand: imageScaler},
		Op{Name: "Crop", Required: 1, Expand: crop},
		Op{Name: "ThresholdedRelu", Before: 10, Required: 1, Expand: aliasOf("ThresholdedRelu")},
		Op{Name: "DynamicSlice", Required: 3, Optional: 1, Expand: aliasOf("Slice")},
	)
}

// scaledBy returns x times an attribute, which is 1 if absent.
func (n *Node) scaledBy(name string, x *graph.Value) *graph.Value {
	return n.Add("Mul", nil, x, n.Number(x, n.Float(name, 1)))
}

func affine(n *Node) []*graph.Value {
	return only(n.Plus(n.scaledBy("alpha", n.Inputs[0]), n.Number(n.Inputs[0], n.Float("beta", 0))))
}

// scaledAround returns the expansion alpha·f(beta·x).
func scaledAround(f graph.Op) func(n *Node) []*graph.Value {
	return func(n *Node) []*graph.Value {
		return only(n.scaledBy("alpha", n.Add(f, nil, n.scaledBy("beta", n.Inputs[0]))))
	}
}

func imageScaler(n *Node) []*graph.Value {
	y, bias := n.scaledBy("scale", n.Inputs[0]), n.Floats("bias")
	if len(bias) == 0 {
		return only(y)
	}
	if y.Ranked && (len(y.Shape) != 4 || y.Shape[1].Differs(graph.Fixed(len(bias)))) {
		n.Failf("the input has shape %v, expected [N, %d, H, W]: a channel for each bias", y.Shape, len(bias))
	}
	return only(n.Plus(y, n.Add("CastLike", nil, graph.Constant(tensor.Of(tensor.Shape{len(bias), 1, 1}, bias)), y)))
}

// crop has a border of left, top, right and bottom. A "scale" of height and width overrules the last two.
func crop(n *Node) []*graph.Value {
	x, border, size := n.Inputs[0], n.Ints("border"), n.Ints("scale")
	if len(border) != 4 || len(size) != 0 && len(size) != 2 || slices.Min(slices.Concat(border, size)) < 0 {
		n.Failf("border is %s and scale is %s, expected 4 sizes, and 2 or none", tensor.List(border), tensor.List(size))
		return nil
	}
	left, top, axes := border[0], border[1], graph.Ints(2, 3)
	if len(size) == 0 {
		return only(n.Add("Pad", nil, x, graph.Ints(-top, -left, -border[3], -border[2]), nil, axes))
	}
	y := n.Add("Slice", nil, x, graph.Ints(top, left), graph.Ints(top+size[0], left+size[1]), axes)
	if y.Ranked && y.Shape[2:].Differs(graph.ShapeOf(size)) {
		n.Failf("cannot crop %s from row %d and column %d of %v", tensor.List(size), top, left, x.Shape)
	}
	return only(y)
}
