package optimize

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// These rules take tensors out of sequences whose items are known at load, so that their shapes are
// known too, and nothing is copied in and out.

// maxItems bounds the sequences that are followed item by item, since each change lists them anew.
const maxItems = 1024

// itemsOf returns the items of a sequence, if it is a constant or made of them.
func itemsOf(sequence *graph.Value) (items []*graph.Value, known bool) {
	if n := sequence.From("SequenceConstruct"); n != nil {
		return n.Inputs, len(n.Inputs) <= maxItems
	}
	if sequence.Const == nil || tensor.ItemCount(sequence.Const) > maxItems {
		return nil, false
	}
	for _, item := range tensor.Items(sequence.Const) {
		items = append(items, graph.Constant(item))
	}
	return items, true
}

// sequenceOf returns the sequence of a type that has the items.
func sequenceOf(p *graph.Patch, t tensor.Type, items []*graph.Value) *graph.Value {
	if len(items) == 0 {
		return graph.Constant(tensor.EncodeItems(t).Tensor())
	}
	return p.Add("SequenceConstruct", nil, items...)
}

// placeAmong resolves a known position among so many items, which may be at most last, and is that if absent.
func placeAmong(position *graph.Value, count, last int) (at int, ok bool) {
	at = last
	if position != nil {
		listed, known := position.Ints()
		if !known {
			return 0, false
		}
		at = listed[0]
	}
	if at < 0 {
		at += count
	}
	return at, at >= 0 && at <= last
}

// followItems computes a node on a sequence of known items, where any position is known and in range.
func followItems(p *graph.Patch, n *graph.Node) []*graph.Value {
	if v := n.Input(0); v == nil || !v.Type.IsSequence() || v.Type.Item().IsMap() {
		return nil
	}
	items, known := itemsOf(n.Inputs[0])
	if !known {
		return nil
	}
	switch count, t := len(items), n.Inputs[0].Type; n.Op {
	case "SequenceLength":
		return only(graph.Constant(tensor.Scalar(int64(count))))
	case "SequenceAt":
		if at, ok := placeAmong(n.Inputs[1], count, count-1); ok {
			return only(items[at])
		}
	case "SequenceInsert":
		if at, ok := placeAmong(n.Input(2), count, count); ok {
			return only(sequenceOf(p, t, slices.Concat(items[:at], n.Inputs[1:2], items[at:])))
		}
	case "SequenceErase":
		if at, ok := placeAmong(n.Input(1), count, count-1); ok {
			return only(sequenceOf(p, t, slices.Concat(items[:at], items[at+1:])))
		}
	case "ConcatFromSequence":
		if count > 0 {
			return only(concatItems(p, n.Attrs.Reader(), slices.Clone(items)))
		}
	}
	return nil
}

func concatItems(p *graph.Patch, attrs *graph.AttrReader, items []*graph.Value) *graph.Value {
	axis := attrs.Int("axis", 0)
	if attrs.Bool("new_axis", false) {
		for i, item := range items {
			items[i] = p.Add("Unsqueeze", nil, item, graph.Ints(axis))
		}
	}
	return p.Add("Concat", graph.Attrs{"axis": int64(axis)}, items...)
}

// splitKnownItems makes a Split of a SplitToSequence that is sure to have the same number of parts,
// and at least one, in every run. The lengths that it lists need not be known.
func splitKnownItems(p *graph.Patch, n *graph.Node) []*graph.Value {
	if n.Op != "SplitToSequence" {
		return nil
	}
	attrs := n.Attrs.Reader()
	axis, lengths := attrs.Int("axis", 0), n.Input(1)
	if lengths == nil || len(lengths.Shape) == 0 {
		if lengths = evenLengths(n.Inputs[0], axis, lengths); lengths == nil {
			return nil
		}
	}
	count, known := lengths.Shape[0].Value()
	if !known || count == 0 || count > maxItems {
		return nil
	}
	lengths = p.Add("Cast", graph.Attrs{"to": int64(tensor.Int64)}, lengths)
	items := p.AddMany("Split", graph.Attrs{"axis": int64(axis)}, count, n.Inputs[0], lengths)
	if n.Input(1) == nil && !attrs.Bool("keepdims", true) {
		for i, item := range items {
			items[i] = p.Add("Squeeze", nil, item, graph.Ints(axis))
		}
	}
	return only(p.Add("SequenceConstruct", nil, items...))
}

// evenLengths lists the parts of an axis of a known size that have a constant length, or 1, but for
// the last. It returns nil if they are not known, or too many.
func evenLengths(whole *graph.Value, axis int, length *graph.Value) *graph.Value {
	axis, err := ops.Axis(axis, len(whole.Shape))
	if err != nil || length != nil && length.Const == nil {
		return nil
	}
	each := 1
	if length != nil {
		each = int(tensor.Widen[int64](length.Const)[0])
	}
	size, known := whole.Shape[axis].Value()
	if !known || each <= 0 || size/each > maxItems {
		return nil
	}
	var lengths []int
	for ; size > 0; size -= each {
		lengths = append(lengths, min(each, size))
	}
	return graph.Ints(lengths...)
}

// readUnsplit counts or picks the slices of a tensor in that tensor, where a SplitToSequence makes an
// item of each. Neither their number nor the position need be known, but that must be a scalar.
func readUnsplit(p *graph.Patch, n *graph.Node) []*graph.Value {
	split := n.Input(0).From("SplitToSequence")
	if split == nil || split.Input(1) != nil {
		return nil
	}
	attrs := split.Attrs.Reader()
	whole, axis := split.Inputs[0], int64(attrs.Int("axis", 0))
	switch position := n.Input(1); {
	case n.Op == "SequenceLength":
		return only(p.Add("Gather", nil, p.Add("Shape", nil, whole), graph.Constant(tensor.Scalar(axis))))
	case n.Op == "SequenceAt" && position.Ranked && len(position.Shape) == 0:
		if attrs.Bool("keepdims", true) {
			position = p.Add("Unsqueeze", nil, position, graph.Ints(0))
		}
		return only(p.Add("Gather", graph.Attrs{"axis": axis}, whole, position))
	}
	return nil
}
