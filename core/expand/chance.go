package expand

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// The operators that decide each element by a uniform draw.
func init() {
	register(
		Op{Name: "Bernoulli", Since: 15, Required: 1, Expand: bernoulli},
		Op{Name: "Dropout", Since: 1, Required: 1, Optional: 2, Expand: dropout},
	)
}

// bernoulli follows the standard's text, and not its function, which gives 1 with a chance of 1 − p.
func bernoulli(n *Node) []*graph.Value {
	p := n.Inputs[0]
	draws := n.Add("RandomUniformLike", n.PassOn("dtype").With("dtype", int64(tensor.Float64)), p)
	hits := n.Add("Less", nil, draws, n.Cast(p, tensor.Float64))
	if n.Has("dtype") {
		return only(n.Add("Cast", graph.Attrs{"to": int64(n.Int("dtype", 0))}, hits))
	}
	return only(n.Add("CastLike", nil, hits, p))
}

func dropout(n *Node) []*graph.Value {
	x, draws := n.Inputs[0], graph.Attrs{"dtype": int64(tensor.Float64)}
	if n.Has("seed") {
		draws["seed"] = float32(n.Int("seed", 0))
	}
	var y, mask *graph.Value
	if ratio := droppedShare(n); ratio == nil {
		y, mask = n.Add("Identity", nil, x), n.Add("Expand", nil, graph.Number(tensor.Bool, 1), n.Add("Shape", nil, x))
	} else {
		mask = n.Add("GreaterOrEqual", nil, n.Add("RandomUniformLike", draws, x), ratio)
		scaled := n.Add("Div", nil, n.Cast(x, tensor.Float64), n.Add("Sub", nil, n.Number(ratio, 1), ratio))
		y = n.Add("CastLike", nil, n.Add("Where", nil, mask, scaled, n.Number(scaled, 0)), x)
	}
	if n.Version < 10 {
		mask = n.Add("CastLike", nil, mask, x)
	}
	return []*graph.Value{y, mask}
}

// droppedShare returns the chance that a Dropout drops an element, or nil if it never trains.
func droppedShare(n *Node) *graph.Value {
	ratio, training := n.Input(1), n.Input(2)
	if n.Version < 12 {
		ratio, training = graph.Number(tensor.Float64, n.Float("ratio", 0.5)), nil
		if n.Version < 7 && !n.Bool("is_test", false) {
			return ratio
		}
	}
	if training == nil {
		return nil
	}
	if trains, known := training.Scalar(); known && trains == 0 {
		return nil
	}
	if ratio == nil {
		ratio = graph.Number(tensor.Float64, 0.5)
	}
	ratio = n.Add("Where", nil, training, n.Cast(ratio, tensor.Float64), graph.Number(tensor.Float64, 0))
	return n.Add("Reshape", nil, ratio, graph.Ints())
}
