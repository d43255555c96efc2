package expand

import (
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// The versions that meant something else than today's, or said it in another way.
func init() {
	for _, name := range []graph.Op{"Add", "Sub", "Mul", "Div", "Pow", "And", "Or", "Xor", "Equal", "Greater", "Less"} {
		register(Op{Name: name, Since: 1, Before: 7, Required: 2, Expand: broadcastOnRequest(name)})
	}
	register(
		Op{Name: "PRelu", Since: 1, Before: 7, Required: 2, Expand: pReluByChannel},
		Op{Name: "Cast", Since: 1, Before: 6, Required: 1, Expand: castByName},
		Op{Name: "Clip", Since: 1, Before: 11, Required: 1, Expand: clipByAttributes},
		Op{Name: "Concat", Since: 1, Before: 4, Required: 1, Optional: ops.Many, Expand: concatChannels},
		Op{Name: "Pad", Since: 1, Before: 2, Required: 1, Expand: padByPaddings},
		Op{Name: "Reshape", Since: 1, Before: 5, Required: 1, Expand: reshapeByAttribute},
		Op{Name: "Split", Since: 1, Before: 2, Required: 1, Optional: 1, Expand: splitByEither},
		Op{Name: "Tile", Since: 1, Before: 6, Required: 3, Expand: tileOneAxis},
		Op{Name: "TopK", Since: 1, Before: 10, Required: 1, Expand: topKByAttribute},
		Op{Name: "Scatter", Since: 9, Required: 3, Expand: scatter},
	)
}

// broadcastOnRequest lines the second operand up with an axis of the first, or else with its end.
func broadcastOnRequest(name graph.Op) func(n *Node) []*graph.Value {
	return func(n *Node) []*graph.Value {
		a, b := n.Inputs[0], n.Inputs[1]
		if broadcasts, axis := n.Bool("broadcast", false), n.Int("axis", 0); broadcasts && n.Has("axis") {
			b = linedUp(n, b, a, axis)
		}
		return only(n.Add(name, nil, a, b))
	}
}

// linedUp returns v with as many further axes of size 1 as put its first under an axis of whole.
func linedUp(n *Node, v, whole *graph.Value, axis int) *graph.Value {
	sizes, covered := n.Add("Shape", nil, v), n.Sizes(whole, axis, tensor.MaxRank)
	missing := n.Add("Sub", nil, n.Add("Shape", nil, covered), n.Add("Shape", nil, sizes))
	return n.Reshape(v, sizes, n.ones(n.Add("Max", nil, missing, graph.Ints(0))))
}

func pReluByChannel(n *Node) []*graph.Value {
	return only(n.Add("PRelu", nil, n.Inputs[0], linedUp(n, n.Inputs[1], n.Inputs[0], 1)))
}

// typeNames has the names of the first element types in TensorProto, by their numbers.
var typeNames = []string{
	"", "FLOAT", "UINT8", "INT8", "UINT16", "INT16", "INT32", "INT64", "STRING", "BOOL", "FLOAT16", "DOUBLE", "UINT32", "UINT64",
}

func castByName(n *Node) []*graph.Value {
	n.Require("to")
	to := slices.Index(typeNames, n.Choice("to", typeNames[1:]...))
	return only(n.Cast(n.Inputs[0], tensor.Type(to)))
}

func clipByAttributes(n *Node) []*graph.Value {
	x := n.Inputs[0]
	return only(n.Add("Clip", nil, x, n.Number(x, n.Float("min", -math.MaxFloat32)), n.Number(x, n.Float("max", math.MaxFloat32))))
}

func concatChannels(n *Node) []*graph.Value {
	return only(n.Add("Concat", graph.Attrs{"axis": int64(n.Int("axis", 1))}, n.Inputs...))
}

func padByPaddings(n *Node) []*graph.Value {
	n.Require("paddings")
	x := n.Inputs[0]
	return only(n.Add("Pad", n.PassOn("paddings", "value"), x, graph.Ints(n.Ints("paddings")...), n.Number(x, n.Float("value", 0))))
}

func reshapeByAttribute(n *Node) []*graph.Value {
	n.Require("shape")
	return only(n.Add("Reshape", nil, n.Inputs[0], graph.Ints(n.Ints("shape")...)))
}

func splitByEither(n *Node) []*graph.Value {
	var sizes *graph.Value
	if listed := n.Ints("split"); n.Input(1) != nil {
		sizes = asIntegers(n, n.Inputs[1])
	} else if listed != nil {
		sizes = graph.Ints(listed...)
	}
	return n.AddMany("Split", graph.Attrs{"axis": int64(n.Int("axis", 0))}, n.Outputs, n.Inputs[0], sizes)
}

// asIntegers returns a list of int64, for settings that had the type of the data.
func asIntegers(n *Node, v *graph.Value) *graph.Value {
	return n.Add("Reshape", nil, n.Cast(v, tensor.Int64), graph.Ints(-1))
}

func tileOneAxis(n *Node) []*graph.Value {
	once := n.ones(n.rank(n.Inputs[0]))
	repeats := n.Add("ScatterElements", nil, once, asIntegers(n, n.Inputs[2]), asIntegers(n, n.Inputs[1]))
	return only(n.Add("Tile", nil, n.Inputs[0], repeats))
}

func topKByAttribute(n *Node) []*graph.Value {
	n.Require("k")
	return n.AddMany("TopK", graph.Attrs{"axis": int64(n.Int("axis", -1))}, 2, n.Inputs[0], graph.Ints(n.Int("k", 0)))
}

func scatter(n *Node) []*graph.Value {
	return only(n.Add("ScatterElements", graph.Attrs{"axis": int64(n.Int("axis", 0))}, n.Inputs...))
}
