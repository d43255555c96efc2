package expand

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// The operators of ONNX Runtime's exports of language models.
func init() {
	register(
		Op{Name: "com.microsoft.GroupQueryAttention", Required: 1, Optional: 13, Expand: groupQueryAttention},
		Op{Name: "com.microsoft.RotaryEmbedding", Required: 4, Expand: positionedRotary},
	)
}

// The inputs of GroupQueryAttention, after the query.
const (
	groupKey = iota + 1
	groupValue
	groupPastKey
	groupPastValue
	groupLastPlaces
	groupTotalLength
	groupCosines
	groupSines
	groupPositions
	groupBias
	groupSink
)

// groupQueryAttention takes a run whose tokens make up the total length for the first, in which
// shorter prompts are padded at their ends. In a later run, each of the batch goes on from its own place.
func groupQueryAttention(n *Node) []*graph.Value {
	if !checkGroupInputs(n) {
		return nil
	}
	heads, shared := headCount(n, "num_heads"), headCount(n, "kv_num_heads")
	q, k, v := n.Inputs[0], n.Input(groupKey), n.Input(groupValue)
	if k == nil {
		size := n.Add("Div", nil, n.Size(q, 2), graph.Ints(heads+2*shared))
		parts := splitInThree(n, q, n.Add("Mul", nil, size, graph.Ints(heads, shared, shared)))
		q, k, v = parts[0], parts[1], parts[2]
	}

	tokens, total := n.Size(q, 1), n.Reshape(n.Cast(n.Inputs[groupTotalLength], tensor.Int64), graph.Ints(1))
	first := n.Add("Equal", nil, tokens, total)
	lastPlaces := n.Reshape(n.Cast(n.Inputs[groupLastPlaces], tensor.Int64), n.Size(q, 0))
	filled := n.Add("Where", nil, first, graph.Ints(0), n.Add("Sub", nil, lastPlaces, n.Add("Sub", nil, tokens, graph.Ints(1))))
	if interleaved := n.Int("rotary_interleaved", 0); n.Bool("do_rotary", false) {
		positions := n.Add("Add", nil, n.Add("Unsqueeze", nil, filled, graph.Ints(1)), places(n, q, 1))
		if given := n.Input(groupPositions); given != nil { // Of a first run's, only the first counts.
			start := n.Slice(n.Reshape(given, graph.Ints(-1)), 0, graph.Ints(0), graph.Ints(1))
			positions = n.Add("Where", nil, first, n.Add("Add", nil, positions, start), given)
		}
		q, k = rotateGroup(n, q, positions, heads, interleaved), rotateGroup(n, k, positions, shared, interleaved)
	}
	present := func(past, x *graph.Value) *graph.Value {
		if x = splitHeads(n, x, shared); past == nil {
			past = n.Slice(x, 2, graph.Ints(0), graph.Ints(0))
		}
		return n.Add(ops.OpAppend, nil, past, x, filled, total)
	}

	a := attention{
		q: splitHeads(n, q, heads), k: present(n.Input(groupPastKey), k), v: present(n.Input(groupPastValue), v), offset: filled,
		scale: n.Float("scale", 0), softcap: n.Float("softcap", 0), window: max(n.Int("local_window_size", -1), 0),
		mask: n.Input(groupBias), sink: n.Input(groupSink),
	}
	if n.Int("smooth_softmax", 0) == 1 && a.sink == nil {
		a.sink = n.Number(q, 0)
	}
	if a.mask != nil {
		a.padMask(n, 0)
	}
	stage := n.Int("qk_output", 0)
	if !n.Wants(3) || stage != 1 && stage != 2 {
		return []*graph.Value{mergeHeads(n, a.result(n)), a.k, a.v}
	}
	s := a.inStages(n)
	scores := s.weights
	if stage == 1 {
		scores = n.Add("Where", nil, a.causal(n), s.masked, n.Number(q, 0))
	}
	return []*graph.Value{mergeHeads(n, s.result), a.k, a.v, n.Slice(scores, 3, graph.Ints(0), total)}
}

func checkGroupInputs(n *Node) bool {
	has := func(i int) bool { return n.Input(i) != nil }
	n.Choice("k_quant_type", "NONE")
	n.Choice("v_quant_type", "NONE")
	n.Ignore("kv_cache_bit_width")
	switch {
	case len(n.Inputs) > groupSink+1:
		n.Fail(graph.Unsupportedf("its cache is quantized"))
	case !has(groupLastPlaces) || !has(groupTotalLength):
		n.Failf("it must have seqlens_k and total_sequence_length")
	case has(groupKey) != has(groupValue) || has(groupPastKey) != has(groupPastValue):
		n.Failf("it must have both key and value or neither, and likewise past_key and past_value")
	case n.Bool("do_rotary", false) && (!has(groupCosines) || !has(groupSines)):
		n.Failf("it has do_rotary, and lacks cos_cache or sin_cache")
	default:
		return true
	}
	return false
}

// rotateGroup turns as much of each head as the tables cover, or all if their width is free.
func rotateGroup(n *Node, x, positions *graph.Value, heads, interleaved int) *graph.Value {
	attrs := graph.Attrs{"num_heads": int64(heads), "interleaved": int64(interleaved)}
	if pairs, fixed := n.Size(n.Inputs[groupCosines], 1).Ints(); fixed && len(pairs) == 1 {
		attrs["rotary_embedding_dim"] = int64(2 * pairs[0])
	}
	return n.Add("RotaryEmbedding", attrs, x, n.Inputs[groupCosines], n.Inputs[groupSines], positions)
}

// positionedRotary may have a single position, which is then that of the first token.
func positionedRotary(n *Node) []*graph.Value {
	n.Ignore("scale", "is_packed_batching") // ONNX Runtime's results do not depend on them.
	x, positions := n.Inputs[0], n.Inputs[1]
	if positions.Ranked && len(positions.Shape) < 2 {
		positions = n.Add("Add", nil, n.Reshape(positions, graph.Ints(1, 1)), places(n, x, -2))
	}
	return only(n.Add("RotaryEmbedding", n.PassOn("scale", "is_packed_batching"), x, n.Inputs[2], n.Inputs[3], positions))
}
