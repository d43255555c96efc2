package expand

import (
	"fmt"
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// The operators of ai.onnx.ml that look keys up.
func init() {
	register(
		Op{Name: "ai.onnx.ml.LabelEncoder", Since: 1, Required: 1, Expand: labelEncoder},
		Op{Name: "ai.onnx.ml.CategoryMapper", Since: 1, Required: 1, Expand: categoryMapper},
		Op{Name: "ai.onnx.ml.OneHotEncoder", Since: 1, Required: 1, Expand: oneHotEncoder},
		Op{Name: "ai.onnx.ml.DictVectorizer", Since: 1, Required: 1, Expand: dictVectorizer},
		Op{Name: "ai.onnx.ml.CastMap", Since: 1, Required: 1, Expand: castMap},
	)
}

// findAmong returns the place of each element of x among the result of ops.SortKeys, or their number.
func findAmong(n *Node, x *graph.Value, sorted *tensor.Tensor, attrs graph.Attrs) *graph.Value {
	if ops.Integers.Has(x.Type) {
		x = n.Cast(x, tensor.Int64)
	}
	return n.Add("plait.Find", attrs, x, graph.Constant(sorted))
}

// lookUp returns the value of each element of x, or the one element of fallback where it is no key.
// Of keys that repeat, the last counts.
func lookUp(n *Node, x *graph.Value, keys, values, fallback *tensor.Tensor) []*graph.Value {
	if keys.Shape[0] != values.Shape[0] {
		return refuse(n, fmt.Errorf("it has %d keys and %d values", keys.Shape[0], values.Shape[0]))
	}
	if fallback.Type != values.Type || fallback.Shape.Count() != 1 {
		return refuse(n, fmt.Errorf("its default is %v %v, expected one %v", fallback.Type, fallback.Shape, values.Type))
	}
	sorted, order := ops.SortKeys(keys)
	table := &tensor.Tensor{Type: values.Type, Shape: tensor.Shape{len(order) + 1}}
	if values.Type == tensor.String {
		texts := append(tensor.Strings(values), tensor.Strings(fallback)...)
		order = append(order, len(texts)-1)
		table = tensor.EncodeTexts(table.Shape, tensor.Indexed(len(order), func(i int) string { return texts[order[i]] })).Tensor()
	} else {
		size := values.Type.Size()
		for _, i := range order {
			table.Data = append(table.Data, values.Data[i*size:][:size]...)
		}
		table.Data = append(table.Data, fallback.Data...)
	}
	return only(n.Add("Gather", nil, graph.Constant(table), findAmong(n, x, sorted, nil)))
}

// defaultLabel reads the defaults for all types, and returns that for values of the given one.
func defaultLabel(n *Node, t tensor.Type) *tensor.Tensor {
	text, integer := n.Text("default_string", "_Unused"), n.Int("default_int64", -1)
	float, given := n.Float("default_float", float32(math.Copysign(0, -1))), n.Tensor("default_tensor")
	switch {
	case given != nil:
		return given
	case t == tensor.String:
		return tensor.EncodeStrings(tensor.Shape{}, []string{text}).Tensor()
	case ops.Floats.Has(t):
		return tensor.Narrow(t, tensor.Shape{}, []float64{float64(float)})
	}
	return tensor.Narrow(t, tensor.Shape{}, []int64{int64(integer)})
}

func labelEncoder(n *Node) []*graph.Value {
	if n.Version < 2 {
		classes := ops.ReadList(n.AttrReader, "classes_strings")
		return eitherWay(n, classes, countUpTo(classes.Shape[0]))
	}
	keys := ops.ReadList(n.AttrReader, "keys_strings", "keys_int64s", "keys_floats", "keys_tensor")
	values := ops.ReadList(n.AttrReader, "values_strings", "values_int64s", "values_floats", "values_tensor")
	return lookUp(n, n.Inputs[0], keys, values, defaultLabel(n, values.Type))
}

func categoryMapper(n *Node) []*graph.Value {
	return eitherWay(n, ops.ReadList(n.AttrReader, "cats_strings"), ops.ReadList(n.AttrReader, "cats_int64s"))
}

// eitherWay maps strings to integers or back, as the type of the input says.
func eitherWay(n *Node, texts, integers *tensor.Tensor) []*graph.Value {
	x := n.Inputs[0]
	if x.Type == tensor.String || x.Type == 0 && !n.Has("default_string") {
		return lookUp(n, x, texts, integers, defaultLabel(n, integers.Type))
	}
	return lookUp(n, x, integers, texts, defaultLabel(n, texts.Type))
}

func countUpTo(end int) *tensor.Tensor {
	return tensor.Vector(tensor.Int64s(tensor.Unpermuted(end))...)
}

func oneHotEncoder(n *Node) []*graph.Value {
	x, categories := n.Inputs[0], ops.ReadList(n.AttrReader, "cats_int64s", "cats_strings")
	if categories.Type == tensor.Int64 && x.Type != tensor.String {
		x = n.Cast(x, tensor.Int64)
	}
	attrs := graph.Attrs{}
	if !n.Bool("zeros", true) {
		attrs["required"] = int64(1)
	}
	sorted, order := ops.SortKeys(categories)
	count := categories.Shape[0]
	column := n.Add("Gather", nil, graph.Ints(append(order, count)...), findAmong(n, x, sorted, attrs))
	return only(n.Add("OneHot", nil, column, graph.Ints(count), graph.Constant(tensor.Vector[float32](0, 1))))
}

func dictVectorizer(n *Node) []*graph.Value {
	vocabulary := ops.ReadList(n.AttrReader, "int64_vocabulary", "string_vocabulary")
	return only(n.Add("plait.MapValues", nil, n.Inputs[0], graph.Constant(vocabulary)))
}

func castMap(n *Node) []*graph.Value {
	types := map[string]tensor.Type{"TO_FLOAT": tensor.Float32, "TO_STRING": tensor.String, "TO_INT64": tensor.Int64}
	to, length := types[n.Choice("cast_to", "TO_FLOAT", "TO_STRING", "TO_INT64")], n.Int("max_map", 1)
	var keys *graph.Value
	if n.Choice("map_form", "DENSE", "SPARSE") == "SPARSE" {
		if length < 1 {
			n.Failf("max_map is %d", length)
		}
		scalar := func(i int) *graph.Value { return graph.Constant(tensor.Scalar(int64(i))) }
		keys = n.Add("Range", nil, scalar(0), scalar(length), scalar(1))
	}
	return only(n.Cast(n.Add("plait.MapValues", graph.Attrs{"fill": "0"}, n.Inputs[0], keys), to))
}
