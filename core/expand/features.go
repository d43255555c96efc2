package expand

import (
	"fmt"
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// The operators of ai.onnx.ml that prepare numeric features.
func init() {
	register(
		Op{Name: "ai.onnx.ml.Scaler", Since: 1, Required: 1, Expand: scaler},
		Op{Name: "ai.onnx.ml.Imputer", Since: 1, Required: 1, Expand: imputer},
		Op{Name: "ai.onnx.ml.Binarizer", Since: 1, Required: 1, Expand: binarizer},
		Op{Name: "ai.onnx.ml.Normalizer", Since: 1, Required: 1, Expand: normalizer},
		Op{Name: "ai.onnx.ml.ArrayFeatureExtractor", Since: 1, Required: 2, Expand: arrayFeatureExtractor},
		Op{Name: "ai.onnx.ml.FeatureVectorizer", Since: 1, Required: 1, Optional: ops.Many, Expand: featureVectorizer},
	)
}

// perFeature returns a list that has one value for all the features of x, or one for each, in the type of x.
func perFeature(n *Node, x *graph.Value, list *tensor.Tensor) *graph.Value {
	count := list.Shape[0]
	if count == 1 {
		list = list.Reshaped(tensor.Shape{})
	} else if x.Ranked && (len(x.Shape) == 0 || x.Shape[len(x.Shape)-1].Differs(graph.Fixed(count))) {
		n.Failf("it has values for %d features, and an input of shape %v", count, x.Shape)
	}
	return n.Add("CastLike", nil, graph.Constant(list), x)
}

// unbroadcast returns y, and fails the run if values for each feature have made it wider than x.
func unbroadcast(n *Node, y, x *graph.Value) *graph.Value {
	if y.SameShape(&x.Fact) {
		return y
	}
	return n.reshapeLike(y, x)
}

func scaler(n *Node) []*graph.Value {
	x := n.Inputs[0]
	y := n.Cast(x, featureType(x))
	if offset := n.Floats("offset"); len(offset) > 0 {
		y = n.Add("Sub", nil, y, perFeature(n, y, tensor.Vector(offset...)))
	}
	if scale := n.Floats("scale"); len(scale) > 0 {
		y = n.Add("Mul", nil, y, perFeature(n, y, tensor.Vector(scale...)))
	}
	return only(n.Cast(unbroadcast(n, y, x), tensor.Float32))
}

func imputer(n *Node) []*graph.Value {
	x, imputed := n.Inputs[0], ops.ReadList(n.AttrReader, "imputed_value_floats", "imputed_value_int64s")
	float, integer := n.Float("replaced_value_float", 0), n.Int("replaced_value_int64", 0)
	var missing *graph.Value
	switch {
	case x.Type.Encoded():
		return refuse(n, fmt.Errorf("its input is %v, expected numbers", x.Type))
	case imputed.Type == tensor.Int64:
		missing = n.Add("Equal", nil, x, perFeature(n, x, tensor.Vector(int64(integer))))
	case math.IsNaN(float64(float)):
		missing = n.Add("IsNaN", nil, x)
	default:
		missing = n.Add("Equal", nil, x, n.Number(x, float))
	}
	return only(unbroadcast(n, n.Add("Where", nil, missing, perFeature(n, x, imputed), x), x))
}

func binarizer(n *Node) []*graph.Value {
	x := n.Inputs[0]
	if !ops.Floats.Has(x.Type) {
		x = n.Cast(x, tensor.Float64)
	}
	return only(n.Add("CastLike", nil, n.Add("Greater", nil, x, n.Number(x, n.Float("threshold", 0))), n.Inputs[0]))
}

// normalizer divides by the largest element for MAX, as the standard says, and not by the largest magnitude.
func normalizer(n *Node) []*graph.Value {
	x := n.Cast(n.Inputs[0], featureType(n.Inputs[0]))
	reduce := map[string]graph.Op{"MAX": "ReduceMax", "L1": "ReduceL1", "L2": "ReduceL2"}[n.Choice("norm", "MAX", "L1", "L2")]
	norm := n.Add(reduce, nil, x, graph.Ints(-1))
	divisor := n.Add("Where", nil, n.Add("Equal", nil, norm, n.Number(x, 0)), n.Number(x, 1), norm)
	return only(n.Cast(n.Add("Div", nil, x, divisor), tensor.Float32))
}

// arrayFeatureExtractor gives a matrix of one row for a vector, as ONNX's reference does.
func arrayFeatureExtractor(n *Node) []*graph.Value {
	y := n.Add("Gather", graph.Attrs{"axis": int64(-1)}, n.Inputs[0], n.Add("Reshape", nil, n.Inputs[1], graph.Ints(-1)))
	if len(y.Shape) < 2 {
		y = n.Add("Expand", nil, y, graph.Ints(1, 1))
	}
	return only(y)
}

// featureVectorizer cuts each input to its stated number of features, or pads it with zeros.
func featureVectorizer(n *Node) []*graph.Value {
	widths := n.Ints("inputdimensions")
	if len(widths) != len(n.Inputs) || slices.Contains(n.Inputs, nil) || slices.Min(widths) < 0 {
		return refuse(n, fmt.Errorf("it has inputdimensions %v for %d inputs", tensor.List(widths), len(n.Inputs)))
	}
	var parts []*graph.Value
	for i, x := range n.Inputs {
		axis := int64(-1)
		if len(x.Shape) > 2 {
			axis = 1
		}
		x = n.Add("Flatten", graph.Attrs{"axis": axis}, n.Cast(x, tensor.Float32))
		if !x.Ranked || !x.Shape[1].Is(widths[i]) {
			padded := n.Add("Pad", nil, x, graph.Ints(0, 0, 0, widths[i]))
			x = n.Add("Slice", nil, padded, graph.Ints(0), graph.Ints(widths[i]), graph.Ints(1))
		}
		parts = append(parts, x)
	}
	return only(n.Add("Concat", graph.Attrs{"axis": int64(1)}, parts...))
}
