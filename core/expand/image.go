package expand

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(
		Op{Name: "Upsample", Required: 1, Optional: 1, Expand: upsample},
		Op{Name: "CenterCropPad", Since: 18, Required: 2, Expand: centerCropPad},
		Op{Name: "DeformConv", Since: 19, Required: 3, Optional: 2, Expand: deformConv},
		Op{Name: "com.microsoft.GridSample", Required: 2, Expand: aliasOf("GridSample")},
	)
}

func upsample(n *Node) []*graph.Value {
	scales := n.Input(1)
	switch {
	case n.Version < 7 && !n.Has("scales"):
		n.Require("height_scale", "width_scale")
		scales = graph.Constant(tensor.Vector(1, 1, n.Float("height_scale", 1), n.Float("width_scale", 1)))
	case n.Version < 9:
		n.Require("scales")
		scales = graph.Constant(tensor.Vector(n.Floats("scales")...))
	}
	return only(enlarge(n, scales, "asymmetric"))
}

// enlarge adds a Resize in the node's mode, that rounds down as every Upsample does.
func enlarge(n *Node, scales *graph.Value, coordinates string) *graph.Value {
	attrs := graph.Attrs{"mode": "linear", "coordinate_transformation_mode": coordinates}
	if n.Choice("mode", "nearest", "linear", "bilinear") == "nearest" {
		attrs["mode"], attrs["nearest_mode"] = "nearest", "floor"
	}
	return n.Add("Resize", attrs, n.Inputs[0], nil, scales)
}

// centerCropPad is a Pad by half the difference of the sizes. Division rounds towards 0, so the end
// takes the odd element, whether it is added or cropped.
func centerCropPad(n *Node) []*graph.Value {
	x, sizes := n.Inputs[0], n.Add("Shape", nil, n.Inputs[0])
	var axes *graph.Value
	if n.Has("axes") {
		axes = graph.Ints(n.Ints("axes")...)
		sizes = n.Add("Gather", nil, sizes, axes)
	}
	target := asIntegers(n, n.Inputs[1])
	if target.Ranked && target.Shape.Differs(sizes.Shape) {
		n.Failf("shape has shape %v, expected %v: a size for each axis", target.Shape, sizes.Shape)
	}
	growth := n.Add("Sub", nil, target, sizes)
	before := n.Add("Div", nil, growth, graph.Ints(2))
	return only(n.Add("Pad", nil, x, n.List(before, n.Add("Sub", nil, growth, before)), nil, axes))
}

// deformConv samples the taps, so that the sums are those of an ordinary convolution.
func deformConv(n *Node) []*graph.Value {
	x, w, offset := n.Inputs[0], n.Inputs[1], n.Inputs[2]
	taps := n.Add(ops.OpDeformedTaps, n.PassOn("group"), x, n.Sizes(w, 2, tensor.MaxRank), offset, n.Input(4))
	depth := n.Add("ReduceProd", nil, n.Sizes(w, 1, tensor.MaxRank))
	pointwise := n.Reshape(w, n.Sizes(w, 0, 1), depth, n.spatialOnes(w))
	return only(n.Add("Conv", graph.Attrs{"group": int64(n.Int("group", 1))}, taps, pointwise, n.Input(3)))
}
