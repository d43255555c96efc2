package tflite

import (
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(
		lowering{"SQUEEZE", 1, 1, func(n *node) { n.give(n.add("Squeeze", nil, n.in[0], n.ints(distinct(n.options.ints(0), n.in[0])...))) }},
		lowering{"EXPAND_DIMS", 2, 1, func(n *node) { n.give(n.add("Unsqueeze", nil, n.in[0], n.list(n.in[1]))) }},
		lowering{"TILE", 2, 1, func(n *node) { n.give(n.add("Tile", nil, n.in[0], n.list(n.in[1]))) }},
		lowering{"SLICE", 3, 1, slice},
		lowering{"GATHER", 2, 1, gather},
		lowering{"EMBEDDING_LOOKUP", 2, 1, func(n *node) { n.give(n.add("Gather", nil, n.table(n.in[1]), n.in[0])) }},
		lowering{"SCATTER_ND", 3, 1, func(n *node) {
			zeros := n.stretch(n.number(n.in[1].elem, 0), n.in[2])
			n.give(n.add("ScatterND", graph.Attrs{"reduction": "add"}, zeros, n.cast(n.in[0], tensor.Int64), n.in[1]))
		}},
		lowering{"DYNAMIC_UPDATE_SLICE", 3, 1, func(n *node) { n.give(n.updateSlice(n.in[0], 0)) }},
		lowering{"REVERSE_V2", 2, 1, func(n *node) {
			axes := n.list(n.in[1])
			each := func(i int) *value { return n.stretch(n.ints(i), n.size(axes, 0)) }
			n.give(n.add("Slice", nil, n.in[0], each(-1), each(math.MinInt64), axes, each(-1)))
		}},
		lowering{"REVERSE_SEQUENCE", 2, 1, reverseSequence},
		lowering{"BITCAST", 1, 1, func(n *node) {
			if n.in[0].elem.Bits() != n.out[0].elem.Bits() {
				n.lacks("between types of different sizes")
			}
			n.give(n.bitCast(n.in[0], n.out[0].elem))
		}},
	)
}

func (b *builder) bitCast(v *value, to tensor.Type) *value {
	return b.add("BitCast", graph.Attrs{"to": int64(to)}, v).of(to, nil)
}

// slice takes all the rest of an axis for a size of -1.
func slice(n *node) {
	starts, sizes := n.list(n.in[1]), n.list(n.in[2])
	ends := n.add("Where", nil, n.add("Equal", nil, sizes, n.ints(-1)), n.ints(math.MaxInt64), n.add("Add", nil, starts, sizes))
	n.give(n.add("Slice", nil, n.in[0], starts, ends))
}

// table returns what a lookup reads: the codes if it gives codes, and else the real numbers.
func (n *node) table(v *value) *value {
	if isFloat(n.out[0].elem) {
		return n.cast(n.real(v), n.out[0].elem)
	}
	return n.cast(v, n.out[0].elem)
}

func gather(n *node) {
	x, indices, axis, batch := n.table(n.in[0]), n.in[1], n.options.integer(0), n.options.integer(1)
	if batch == 0 {
		n.give(n.add("Gather", graph.Attrs{"axis": int64(axis)}, x, n.cast(indices, tensor.Int64)))
		return
	}
	rank, indexRank := n.rank(n.in[0]), n.rank(indices)
	if axis < 0 {
		axis += rank
	}
	if batch < 0 {
		batch += indexRank
	}
	if batch < 0 || batch > min(axis, indexRank) || axis >= rank {
		n.failf("it has %d batch axes and gathers along axis %d, of shapes %v and %v", batch, axis, n.in[0].shape, indices.shape)
		return
	}
	// The axis comes to the front of those between it and the batch, and what stands for it goes back.
	swapped := func(rank, middle, end int) []int {
		axes := tensor.FirstAxes(rank)
		return slices.Concat(axes[:batch], axes[middle:end], axes[batch:middle], axes[end:])
	}
	places := n.add("Unsqueeze", nil, n.cast(indices, tensor.Int64), n.ints(-1))
	y := n.add("GatherND", graph.Attrs{"batch_dims": int64(batch)}, n.transpose(x, swapped(rank, axis, axis+1)...), places)
	n.give(n.transpose(y, swapped(rank-1+indexRank-batch, indexRank, indexRank+axis-batch)...))
}

// updateSlice returns x with the update in its place, along the axes from the given one on.
// A start is moved as far as it takes for the update to fit.
func (n *node) updateSlice(x *value, axis int) *value {
	whole, update := n.in[0], n.in[1]
	switch {
	case n.rank(whole) != n.rank(update):
		n.failf("it updates shape %v with shape %v", whole.shape, update.shape)
		return x
	case axis == len(whole.shape):
		return update
	case whole.axes[axis] == update.axes[axis] && whole.axes[axis].Size != graph.Free:
		return n.updateSlice(x, axis+1)
	}
	size, length := n.size(x, axis), n.size(update, axis)
	start := n.add("Max", nil, n.ints(0), n.add("Min", nil, n.item(n.in[2], axis), n.add("Sub", nil, size, length)))
	end := n.add("Add", nil, start, length)
	part := func(first, end *value) *value { return n.add("Slice", nil, x, first, end, n.ints(axis)) }
	// The Reshape lets what follows know its sizes before the run.
	return n.reshape(n.concat(axis, part(n.ints(0), start), n.updateSlice(part(start, end), axis+1), part(end, size)), n.shapeOf(x))
}

func reverseSequence(n *node) {
	rank, time, batch := n.rank(n.in[0]), n.options.integer(0), n.options.integer(1)
	if min(time, batch) < 0 || max(time, batch) >= rank || time == batch {
		n.failf("it has the axes %d and %d of shape %v", time, batch, n.in[0].shape)
		return
	}
	perm := append(tensor.Perm{time, batch}, slices.DeleteFunc(tensor.FirstAxes(rank), func(axis int) bool { return axis == time || axis == batch })...)
	n.give(n.transpose(n.add("ReverseSequence", nil, n.transpose(n.in[0], perm...), n.cast(n.in[1], tensor.Int64)), perm.Inverse()...))
}
