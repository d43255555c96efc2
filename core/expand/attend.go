package expand

import (
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

var minusInfinity = float32(math.Inf(-1))

// attention is what all the kinds of attention come down to: the inputs and attributes of
// ops.OpAttention.
type attention struct {
	q, k, v, mask, offset *graph.Value
	scale                 float32 // if 0, that of the size of a head
	softcap               float32
	window                int
	// zeroMasked gives zeros, and not NaN, for a query whose keys are all masked.
	zeroMasked bool
	// sink is a score for each head, [H] or [1], that takes part in the softmax and has no value.
	sink *graph.Value
}

// add adds a bias, if there is one, to the scores.
func (a *attention) add(n *Node, bias *graph.Value) {
	if bias != nil {
		a.mask = n.Plus(bias, a.mask)
	}
}

// hide adds a number to the scores of the keys that are not visible.
func (a *attention) hide(n *Node, visible *graph.Value, number float32) {
	a.add(n, n.Add("Where", nil, visible, n.Number(a.q, 0), n.Number(a.q, number)))
}

// scaled returns the queries, and the factor that is still to be applied to their scores.
func (a *attention) scaled(n *Node) (*graph.Value, float32) {
	if a.scale != 0 {
		return a.q, a.scale
	}
	size := n.Size(a.q, 3)
	if sizes, fixed := size.Ints(); fixed && len(sizes) == 1 && sizes[0] > 0 && a.q.Type != tensor.Float64 {
		return a.q, float32(1 / math.Sqrt(float64(sizes[0])))
	}
	return n.Add("Div", nil, a.q, n.Add("Sqrt", nil, n.Add("CastLike", nil, size, a.q))), 1
}

// result computes the attention alone.
func (a *attention) result(n *Node) *graph.Value {
	if a.sink != nil {
		return a.inStages(n).result
	}
	q, scale := a.scaled(n)
	attrs := graph.Attrs{"scale": scale, "softcap": a.softcap, "window": int64(a.window)}
	y := n.Add(ops.OpAttention, attrs, q, a.k, a.v, a.mask, a.offset)
	if a.mask == nil { // The operator gives zeros for a query that comes before all keys.
		return y
	}
	return a.unlessMasked(n, y)
}

// unlessMasked applies zeroMasked to a row for each query. It goes by the mask, so any other NaN shows.
func (a *attention) unlessMasked(n *Node, rows *graph.Value) *graph.Value {
	if !a.zeroMasked {
		return rows
	}
	var masked *graph.Value
	hides := func(mask *graph.Value) *graph.Value { return n.Add("Equal", nil, mask, n.Number(a.q, minusInfinity)) }
	switch {
	case a.offset == nil:
		masked = hides(n.Add("ReduceMax", nil, n.Add("Expand", nil, a.mask, graph.Ints(1)), graph.Ints(-1)))
	case a.mask == nil:
		masked = n.Add("Less", nil, a.lastKeys(n), graph.Ints(0))
	default:
		shown := n.Add("Where", nil, hides(a.mask), graph.Ints(math.MaxInt), places(n, a.k, 2))
		masked = n.Add("Less", nil, a.lastKeys(n), n.Add("ReduceMin", nil, shown, graph.Ints(-1)))
	}
	return n.Add("Where", nil, masked, n.Number(a.q, 0), rows)
}

// stages holds the scores after each step of an attention.
type stages struct{ scaled, capped, masked, weights, result *graph.Value }

// inStages computes the attention in primitives, for where the scores are wanted.
func (a *attention) inStages(n *Node) (s stages) {
	s.scaled = a.scores(n)
	if s.capped = s.scaled; a.softcap > 0 {
		limit := n.Number(a.q, a.softcap)
		s.capped = n.Add("Mul", nil, n.Add("Tanh", nil, n.Add("Div", nil, s.scaled, limit)), limit)
	}
	// The Reshape fails if the mask has stretched the scores.
	s.masked = n.reshapeLike(n.Plus(s.capped, a.mask), s.scaled)
	if a.offset != nil {
		s.masked = n.Add("Where", nil, a.causal(n), s.masked, n.Number(a.q, minusInfinity))
	}
	if a.sink == nil {
		s.weights = n.Add("Softmax", nil, s.masked)
	} else {
		sinks := n.Add("Expand", nil, n.Reshape(a.sink, graph.Ints(-1, 1, 1)), n.List(n.Sizes(s.masked, 0, 3), graph.Ints(1)))
		all := n.Add("Softmax", nil, n.Add("Concat", graph.Attrs{"axis": int64(3)}, s.masked, sinks))
		s.weights = n.Slice(all, 3, graph.Ints(0), n.Size(s.masked, 3))
	}
	s.weights = a.unlessMasked(n, s.weights)
	s.result = groupedProduct(n, s.weights, a.v)
	return s
}

// scores returns the scaled product of the queries and the keys.
func (a *attention) scores(n *Node) *graph.Value {
	q, scale := a.scaled(n)
	return groupedProduct(n, n.Add("Mul", nil, q, n.Number(q, scale)), n.Transpose(a.k, tensor.Perm{0, 1, 3, 2}))
}

// lastKeys returns the last key that each causal query sees, as [B, 1, S, 1].
func (a *attention) lastKeys(n *Node) *graph.Value {
	return n.Add("Add", nil, n.Add("Unsqueeze", nil, places(n, a.q, 2), graph.Ints(1)), forEachOfBatch(n, a.offset))
}

// causal tells which keys each query sees, by the offset and the window.
func (a *attention) causal(n *Node) *graph.Value {
	age := n.Add("Sub", nil, a.lastKeys(n), places(n, a.k, 2))
	visible := n.Add("GreaterOrEqual", nil, age, graph.Ints(0))
	if a.window > 0 {
		return n.Add("And", nil, visible, n.Add("Less", nil, age, graph.Ints(a.window)))
	}
	return visible
}

// groupedProduct multiplies each head of b with the neighbouring heads of a that share it.
func groupedProduct(n *Node, a, b *graph.Value) *graph.Value {
	groups := n.Size(b, 1)
	grouped := n.Reshape(a, n.Size(a, 0), groups, n.Add("Div", nil, n.Size(a, 1), groups), n.Sizes(a, 2, tensor.MaxRank))
	y := n.Add("MatMul", nil, grouped, n.Add("Unsqueeze", nil, b, graph.Ints(2)))
	return n.Reshape(y, n.Size(y, 0), n.Sizes(a, 1, 3), n.Size(b, 3))
}
