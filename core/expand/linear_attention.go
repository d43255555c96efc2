package expand

import (
	"strings"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// The layers of models that carry a state of fixed size in the place of a cache.
func init() {
	register(
		Op{Name: "LinearAttention", Since: 27, Required: 3, Optional: 3, Expand: linearAttention},
		Op{Name: "CausalConvWithState", Since: 27, Required: 2, Optional: 2, Expand: causalConv},
		Op{Name: "com.microsoft.LinearAttention", Required: 3, Optional: 3, Expand: linearAttention},
		Op{Name: "com.microsoft.CausalConvWithState", Required: 2, Optional: 2, Expand: causalConv},
	)
}

func linearAttention(n *Node) []*graph.Value {
	n.Ignore("chunk_size")
	rule, shared := n.Choice("update_rule", "gated_delta", "linear", "gated", "delta"), headCount(n, "kv_num_heads")
	input := func(i, heads int) *graph.Value { return inHeads(n, n.Cast(n.Inputs[i], tensor.Float32), heads) }
	a := attention{q: input(0, headCount(n, "q_num_heads")), k: input(1, shared), v: input(2, shared), scale: n.Float("scale", 0)}

	var decay, beta *graph.Value
	if gated, delta := strings.HasPrefix(rule, "gated"), strings.HasSuffix(rule, "delta"); gated != (n.Input(4) != nil) || delta != (n.Input(5) != nil) {
		n.Failf("update_rule is %q: it must have decay if and only if it is gated, and beta if and only if it is delta", rule)
	}
	if n.Input(4) != nil {
		decay = input(4, shared)
	}
	if n.Input(5) != nil {
		beta = n.Add("Unsqueeze", nil, n.Cast(n.Inputs[5], tensor.Float32), graph.Ints(3))
	}
	past := n.Input(3)
	if past == nil {
		past = n.Add("Expand", nil, n.Number(n.Inputs[0], 0), n.List(n.Size(a.k, 0), n.Sizes(a.k, 2, 4), n.Size(a.v, 3)))
	}
	q, scale := a.scaled(n)
	out := n.AddMany(ops.OpLinearAttention, nil, 2, n.Add("Mul", nil, q, n.Number(q, scale)), a.k, a.v, n.Cast(past, tensor.Float32), decay, beta)
	return []*graph.Value{n.Add("CastLike", nil, outOfHeads(n, out[0]), n.Inputs[0]), n.Add("CastLike", nil, out[1], past)}
}

func causalConv(n *Node) []*graph.Value {
	x, weight, past := n.Inputs[0], n.Inputs[1], n.Input(3)
	if ndim := n.Int("ndim", 1); ndim != 1 {
		return refuse(n, graph.Unsupportedf(`attribute "ndim" is %d, expected 1`, ndim))
	}
	channels, fixed := n.Size(weight, 0).Ints()
	if !fixed {
		channels, fixed = n.Size(x, 1).Ints()
	}
	if !fixed || len(channels) != 1 {
		return refuse(n, graph.Unsupportedf("neither its input nor its weight has a fixed number of channels"))
	}
	carried := n.List(n.Sizes(x, 0, 2), n.Add("Sub", nil, n.Size(weight, 2), graph.Ints(1)))
	if past == nil {
		past = n.Add("Expand", nil, n.Number(x, 0), carried)
	}
	// The Reshape fails if the state is of another length.
	padded := n.Add("Concat", graph.Attrs{"axis": int64(2)}, n.Reshape(past, carried), x)
	y := n.Add("Conv", graph.Attrs{"group": int64(channels[0])}, padded, weight, n.Input(2))
	if n.Choice("activation", "none", "silu", "swish") != "none" {
		y = n.Add("Swish", nil, y)
	}
	return []*graph.Value{y, n.Slice(padded, 2, n.Size(x, 2), n.Size(padded, 2))}
}
