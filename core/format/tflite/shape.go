package tflite

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(
		lowering{"RESHAPE", 1, 1, reshape},
		lowering{"SHAPE", 1, 1, func(n *node) { n.give(n.cast(n.sizes(n.in[0], 0, tensor.MaxRank), n.out[0].elem)) }},
		lowering{"TRANSPOSE", 2, 1, transpose},
		lowering{"CONCATENATION", 1, 1, concatenation},
		lowering{"PACK", 1, 1, pack},
		lowering{"UNPACK", 1, 1, unpack},
		lowering{"SPLIT", 2, 1, func(n *node) { n.give(n.split(n.in[1], n.setting(n.in[0], "axis"), len(n.out))...) }},
		lowering{"SPLIT_V", 3, 1, splitV},
	)
}

// reshape takes its sizes from a second input that is a list, or else from its options.
func reshape(n *node) {
	if sizes := n.input(1); sizes != nil && (len(sizes.shape) == 1 || !sizes.ranked) {
		n.give(n.reshape(n.in[0], sizes))
		return
	}
	sizes := n.options.ints(0)
	if slices.Equal(sizes, []int{0}) { // Old files write a scalar so.
		sizes = nil
	}
	n.give(n.reshape(n.in[0], n.ints(sizes...)))
}

func transpose(n *node) {
	perm, known := n.known(n.in[1])
	if !known {
		n.lacks("with a computed order")
	}
	for i, axis := range perm {
		if axis < 0 {
			perm[i] += len(perm)
		}
	}
	n.give(n.transpose(n.in[0], perm...))
}

// parts returns all the inputs, in the codes of the output.
func (n *node) parts() []*value {
	parts := make([]*value, len(n.in))
	for i := range parts {
		parts[i] = n.requantize(n.required(i), n.out[0])
	}
	return parts
}

func concatenation(n *node) {
	const axis, activation = 0, 1
	y := n.concat(n.options.integer(axis), n.parts()...)
	if fused := n.options.enum(activation); fused != fusedNone {
		y = n.quantize(n.activate(n.real(y), fused), n.out[0])
	}
	n.give(y)
}

func pack(n *node) {
	axis, parts := n.options.integer(1), n.parts()
	for i, v := range parts {
		parts[i] = n.add("Unsqueeze", nil, v, n.ints(axis))
	}
	n.give(n.concat(axis, parts...))
}

func unpack(n *node) {
	axis := n.options.integer(1)
	parts := n.split(n.in[0], axis, len(n.out))
	for i, v := range parts {
		parts[i] = n.add("Squeeze", nil, v, n.ints(axis))
	}
	n.give(parts...)
}

// splitV gives what the other parts leave to one whose size is -1.
func splitV(n *node) {
	x, sizes, axis := n.in[0], n.list(n.in[1]), n.setting(n.in[2], "axis")
	// The sum has the -1 in it, and so does the size that is put right.
	rest := n.add("Sub", nil, n.size(x, axis), n.add("ReduceSum", nil, sizes))
	open := n.cast(n.add("Equal", nil, sizes, n.ints(-1)), tensor.Int64)
	n.give(n.addMany("Split", graph.Attrs{"axis": int64(axis)}, len(n.out), x, n.add("Add", nil, sizes, n.add("Mul", nil, open, rest)))...)
}
