package tflite

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(
		lowering{"RANK", 1, 1, func(n *node) { n.give(n.cast(n.add("Size", nil, n.shapeOf(n.in[0])), tensor.Int32)) }},
		lowering{"FILL", 2, 1, func(n *node) { n.give(n.stretch(n.in[1], n.in[0])) }},
		lowering{"BROADCAST_TO", 2, 1, func(n *node) { n.give(n.stretch(n.in[0], n.in[1])) }},
		lowering{"ZEROS_LIKE", 1, 1, func(n *node) { n.give(n.stretch(n.number(n.out[0].elem, 0), n.shapeOf(n.in[0]))) }},
		lowering{"RANGE", 3, 1, func(n *node) { n.give(n.add("Range", nil, n.in[:3]...)) }},
		lowering{"BROADCAST_ARGS", 2, 1, broadcastArgs},
		lowering{"ONE_HOT", 4, 1, oneHot},
		lowering{"MATRIX_DIAG", 1, 1, func(n *node) {
			x := n.in[0]
			n.give(n.onDiagonal(x, n.number(x.elem, 0), n.size(x, -1), n.size(x, -1)))
		}},
		lowering{"MATRIX_SET_DIAG", 2, 1, func(n *node) { n.give(n.onDiagonal(n.in[1], n.in[0], n.size(n.in[0], -2), n.size(n.in[0], -1))) }},
		lowering{"SPARSE_TO_DENSE", 4, 1, sparseToDense},
		draws("RANDOM_UNIFORM", "RandomUniformLike"), draws("RANDOM_STANDARD_NORMAL", "RandomNormalLike"),
		lowering{"MULTINOMIAL", 2, 1, func(n *node) {
			attrs := n.seeded(graph.Attrs{"sample_size": int64(n.setting(n.in[1], "number of samples")), "dtype": int64(n.out[0].elem)})
			n.give(n.add("Multinomial", attrs, n.in[0]))
		}},
	)
}

func (b *builder) shapeOf(v *value) *value { return b.sizes(v, 0, tensor.MaxRank) }

// stretch broadcasts a value to the listed sizes.
func (b *builder) stretch(v *value, sizes ...*value) *value {
	return b.move("Expand", nil, v, b.list(sizes...))
}

func broadcastArgs(n *node) {
	a, b := n.list(n.in[0]), n.list(n.in[1])
	length := n.add("Max", nil, n.size(a, 0), n.size(b, 0))
	widened := func(sizes *value) *value {
		return n.concat(0, n.add("Expand", nil, n.ints(1), n.add("Sub", nil, length, n.size(sizes, 0))), sizes)
	}
	a, b = widened(a), widened(b)
	n.give(n.cast(n.add("Where", nil, n.add("Equal", nil, a, n.ints(1)), b, a), n.out[0].elem))
}

// oneHot gives a negative index no place, where the IR would count it from the end.
func oneHot(n *node) {
	indices, depth, on, off := n.cast(n.in[0], tensor.Int64), n.reshape(n.list(n.in[1])), n.in[2], n.in[3]
	indices = n.add("Where", nil, n.add("Less", nil, indices, n.number(tensor.Int64, 0)), depth, indices)
	both := n.concat(0, n.reshape(off, n.ints(1)), n.reshape(on, n.ints(1)))
	n.give(n.add("OneHot", graph.Attrs{"axis": int64(n.options.integer(0))}, indices, depth, both))
}

// onDiagonal returns matrices of the given sizes that have the vectors on their diagonals.
func (b *builder) onDiagonal(vectors, elsewhere, rows, cols *value) *value {
	eye := b.add("EyeLike", nil, b.stretch(b.number(tensor.Bool, 0), rows, cols))
	column := b.add("Pad", nil, vectors, b.list(b.ints(0), b.add("Sub", nil, rows, b.size(vectors, -1)).asList()), nil, b.ints(-1))
	return b.add("Where", nil, eye, b.add("Unsqueeze", nil, column, b.ints(-1)), elsewhere)
}

func sparseToDense(n *node) {
	sizes, values, elsewhere := n.list(n.in[1]), n.in[2], n.reshape(n.in[3])
	places := n.reshape(n.cast(n.in[0], tensor.Int64), n.ints(-1), n.size(sizes, 0))
	n.give(n.add("ScatterND", nil, n.stretch(elsewhere, sizes), places, n.stretch(values, n.size(places, 0))))
}

func draws(name string, op graph.Op) lowering {
	return lowering{name, 1, 1, func(n *node) { n.give(n.add(op, n.seeded(graph.Attrs{}), n.stretch(n.realNumber(0), n.in[0]))) }}
}

// seeded adds a seed, unless both of the operator's are 0. The draws are not LiteRT's.
func (n *node) seeded(attrs graph.Attrs) graph.Attrs {
	const exact = 1 << 24 // in a float32
	if first, second := scalarField[int64](n.options, 0, 0), scalarField[int64](n.options, 1, 0); first != 0 || second != 0 {
		attrs["seed"] = float32((first*4099 + second) % exact)
	}
	return attrs
}
