package expand

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// The attentions that ONNX Runtime's optimizer of transformers leaves in files.
func init() {
	register(
		Op{Name: "com.microsoft.Attention", Required: 2, Optional: 5, Expand: projectedAttention},
		Op{Name: "com.microsoft.MultiHeadAttention", Required: 1, Optional: 9, Expand: multiHeadAttention},
	)
}

// projectedAttention parts the weights and not their product, so that nothing is copied in a run.
func projectedAttention(n *Node) []*graph.Value {
	heads, past := headCount(n, "num_heads"), n.Input(4)
	var widths *graph.Value
	if n.Has("qkv_hidden_sizes") {
		widths = graph.Ints(n.Ints("qkv_hidden_sizes")...)
	}
	qkv := splitInThree(n, n.Inputs[1], widths)
	for i, bias := range splitInThree(n, n.Input(2), widths) {
		qkv[i] = n.Plus(n.Add("MatMul", nil, n.Inputs[0], qkv[i]), bias)
	}

	var c cache
	if past != nil {
		c.keys, c.values = n.Add("Gather", nil, past, graph.Number(tensor.Int64, 0)), n.Add("Gather", nil, past, graph.Number(tensor.Int64, 1))
	}
	if n.Bool("past_present_share_buffer", false) && past != nil {
		if c.filled = n.Input(6); c.filled == nil {
			n.Failf("it shares a buffer between past and present, and lacks past_sequence_length")
		}
	}
	if turned := n.Int("rotary_embedding_dim", 0); n.Bool("do_rotary", false) {
		qkv[0], qkv[1] = rotateByPlace(n, qkv[0], c.length(n), heads, turned), rotateByPlace(n, qkv[1], c.length(n), heads, turned)
	}
	a := attention{q: splitHeads(n, qkv[0], heads), k: splitHeads(n, qkv[1], heads), v: splitHeads(n, qkv[2], heads)}
	keys, values := a.remember(n, c)
	a.takePadding(n, n.Input(3), n.Input(5), c)

	var present *graph.Value
	if n.Wants(1) {
		present = n.List(n.Add("Unsqueeze", nil, keys, graph.Ints(0)), n.Add("Unsqueeze", nil, values, graph.Ints(0)))
	}
	return []*graph.Value{mergeHeads(n, a.result(n)), present}
}

func multiHeadAttention(n *Node) []*graph.Value {
	heads := headCount(n, "num_heads")
	qkv := []*graph.Value{n.Inputs[0], n.Input(1), n.Input(2)}
	// unpack takes one of the tensors that lie side by side in [B, S, H, parts, D].
	unpack := func(packed *graph.Value, part float32) *graph.Value {
		return outOfHeads(n, n.Add("Gather", graph.Attrs{"axis": int64(3)}, packed, graph.Number(tensor.Int64, part)))
	}
	switch q, k := qkv[0], qkv[1]; {
	case k == nil && qkv[2] != nil:
		n.Failf("it has a value, and no key")
		return nil
	case k == nil:
		qkv = []*graph.Value{unpack(q, 0), unpack(q, 1), unpack(q, 2)}
	case qkv[2] == nil:
		qkv = []*graph.Value{q, unpack(k, 0), unpack(k, 1)}
	}
	// Keys and values that are in heads already, from an earlier run, have had their bias.
	given := len(qkv[1].Shape) == 4
	width := n.Size(qkv[0], 2)
	for i, bias := range splitInThree(n, n.Input(3), n.List(width, width, widthOf(n, qkv[2], given))) {
		if i == 0 || !given {
			qkv[i] = splitHeads(n, n.Plus(qkv[i], bias), heads)
		}
	}

	c := cache{keys: n.Input(6), values: n.Input(7), filled: n.Input(8), beams: n.Input(9)}
	a := attention{q: qkv[0], k: qkv[1], v: qkv[2]}
	keys, values := a.remember(n, c)
	a.takePadding(n, n.Input(4), n.Input(5), c)
	if !n.Wants(3) {
		return []*graph.Value{mergeHeads(n, a.result(n)), keys, values}
	}
	s := a.inStages(n)
	return []*graph.Value{mergeHeads(n, s.result), keys, values, s.masked}
}

// widthOf returns the elements that a token has in all its heads.
func widthOf(n *Node, x *graph.Value, split bool) *graph.Value {
	if split {
		return n.Add("Mul", nil, n.Size(x, 1), n.Size(x, 3))
	}
	return n.Size(x, 2)
}

// splitInThree parts the last axis for queries, keys and values: evenly, unless there are widths.
// The parts of an absent input are absent.
func splitInThree(n *Node, x, widths *graph.Value) []*graph.Value {
	if x == nil {
		return make([]*graph.Value, 3)
	}
	return n.AddMany("Split", graph.Attrs{"axis": int64(-1)}, 3, x, widths)
}

// rotateByPlace applies the rotary embedding of GPT-NeoX to tokens that follow a number of others.
func rotateByPlace(n *Node, x, before *graph.Value, heads, turned int) *graph.Value {
	size := graph.Ints(turned)
	if turned == 0 {
		size = n.Add("Div", nil, n.Size(x, 2), graph.Ints(heads))
	}
	const base = 10000
	float := func(v *graph.Value) *graph.Value { return n.Cast(v, tensor.Float32) }
	shares := n.Add("Div", nil, float(n.Add("Range", nil, graph.Ints(0), size, graph.Ints(2))), float(size))
	positions := float(n.Reshape(n.Add("Add", nil, places(n, x, 1), before), graph.Ints(1, -1, 1)))
	angles := n.Add("Div", nil, positions, n.Add("Pow", nil, graph.Number(tensor.Float32, base), shares))
	table := func(op graph.Op) *graph.Value { return n.Add("CastLike", nil, n.Add(op, nil, angles), x) }
	return n.Add("RotaryEmbedding", graph.Attrs{"num_heads": int64(heads), "rotary_embedding_dim": int64(turned)}, x, table("Cos"), table("Sin"))
}

// cache is the keys and values of earlier tokens, if there are any.
type cache struct {
	keys, values *graph.Value
	filled       *graph.Value // how many they are, in a buffer that keeps its size
	beams        *graph.Value // [B, beams, T]: the beam of the same input in which each of them lies
}

func (c cache) length(n *Node) *graph.Value {
	if c.filled == nil || c.keys == nil {
		return pastLength(n, c.keys)
	}
	return n.Reshape(n.Cast(c.filled, tensor.Int64), graph.Ints(1))
}

// remember puts the cache before the keys and values, and returns the caches for the next run.
func (a *attention) remember(n *Node, c cache) (keys, values *graph.Value) {
	if (c.keys == nil) != (c.values == nil) {
		n.Failf("it must have both past_key and past_value, or neither")
		return a.k, a.v
	}
	if c.filled == nil || c.keys == nil {
		a.k, a.v = afterPast(n, c.keys, a.k), afterPast(n, c.values, a.v)
		return a.k, a.v
	}
	starts := n.Add("Expand", nil, c.length(n), n.Size(a.k, 0))
	keys, values = n.Add("TensorScatter", nil, c.keys, a.k, starts), n.Add("TensorScatter", nil, c.values, a.v, starts)
	a.k, a.v = afterPast(n, c.earlier(n, c.keys), a.k), afterPast(n, c.earlier(n, c.values), a.v)
	return keys, values
}

// earlier returns the filled part of a buffer, with each token taken from its beam.
func (c cache) earlier(n *Node, buffer *graph.Value) *graph.Value {
	filled := n.Slice(buffer, 2, graph.Ints(0), c.length(n))
	if c.beams == nil {
		return filled
	}
	firsts := n.Reshape(n.Add("Mul", nil, places(n, c.beams, 0), n.Size(c.beams, 1)), graph.Ints(-1, 1, 1))
	rows := n.Add("Add", nil, firsts, n.Cast(n.Slice(c.beams, 2, graph.Ints(0), c.length(n)), tensor.Int64))
	rows = n.Reshape(rows, n.Size(filled, 0), graph.Ints(1), n.Size(filled, 2), graph.Ints(1))
	return n.Add("GatherElements", nil, filled, n.Add("Expand", nil, rows, n.Add("Shape", nil, filled)))
}

// takePadding reads the attributes, the mask and the bias that both operators have.
func (a *attention) takePadding(n *Node, mask, bias *graph.Value, c cache) {
	if a.scale = n.Float("scale", 0); n.Bool("unidirectional", false) {
		a.offset = n.Add("Sub", nil, n.Size(a.k, 2), n.Size(a.q, 2))
	}
	if filter := n.Float("mask_filter_value", -10000); mask != nil {
		if a.q.Type == tensor.Float16 { // A query whose keys were all -∞ would yield NaN.
			const lowestHalf = -65504
			filter = max(filter, lowestHalf)
		}
		a.hide(n, a.unpadded(n, n.Cast(mask, tensor.Int64), c), filter)
	}
	a.add(n, bias)
}

// unpadded tells which keys each query sees, by any of the forms of a mask.
func (a *attention) unpadded(n *Node, mask *graph.Value, c cache) *graph.Value {
	switch len(mask.Shape) {
	case 1: // Where each of the batch ends and, if that makes up the list, where each starts.
		batch, keys := n.Size(a.q, 0), places(n, a.k, 2)
		beforeEnd := n.Add("Less", nil, keys, forEachOfBatch(n, n.Reshape(n.Slice(mask, 0, graph.Ints(0), batch), batch)))
		if a.q.Ranked && mask.Shape.Equal(a.q.Shape[:1]) {
			return beforeEnd
		}
		both := n.Add("Add", nil, batch, batch)
		hasStarts := n.Cast(n.Add("Equal", nil, n.Size(mask, 0), both), tensor.Int64)
		starts := n.Add("Mul", nil, n.Slice(n.List(mask, mask), 0, batch, both), hasStarts)
		return n.Add("And", nil, beforeEnd, n.Add("GreaterOrEqual", nil, keys, forEachOfBatch(n, starts)))
	case 2:
		mask = n.Add("Unsqueeze", nil, mask, graph.Ints(1, 2))
	case 3:
		mask = n.Add("Unsqueeze", nil, mask, graph.Ints(1))
	case 4: // It covers the longest sequence.
		end := n.Size(a.k, 2)
		mask = n.Slice(n.Slice(mask, 2, c.length(n), end), 3, graph.Ints(0), end)
	default:
		n.Fail(graph.Unsupportedf("its mask must be known to have 1 to 4 axes"))
	}
	return n.Add("Greater", nil, mask, graph.Ints(0))
}
