package tflite

import (
	"slices"
	"strings"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// The IR has no complex numbers, so within a graph the bits of one are a uint64. Operators that only
// move elements then need know nothing of them.

func init() {
	register(
		lowering{"RFFT2D", 2, 1, realTransform},
		complexPart("REAL", func(_ *node, re, _ *value) *value { return re }),
		complexPart("IMAG", func(_ *node, _, im *value) *value { return im }),
		complexPart("COMPLEX_ABS", func(n *node, re, im *value) *value {
			squared := func(v *value) *value { return n.square(n.cast(v, tensor.Float64)) }
			return n.cast(n.add("Sqrt", nil, n.add("Add", nil, squared(re), squared(im))), tensor.Float32)
		}),
	)
}

// takeComplex lists the operators that may read or write complex numbers.
var takeComplex = strings.Fields(`RFFT2D REAL IMAG COMPLEX_ABS SHAPE RESHAPE SQUEEZE EXPAND_DIMS TRANSPOSE SLICE STRIDED_SLICE
	CONCATENATION PACK UNPACK SPLIT SPLIT_V`)

// checkComplex lacks any other operator that meets them.
func (n *node) checkComplex() {
	isComplex := func(d *declaration) bool {
		return d.elem == complex64Type && !slices.Contains(takeComplex, n.name) || d.elem == complex128Type
	}
	if slices.ContainsFunc(n.out, isComplex) || slices.ContainsFunc(n.in, func(v *value) bool { return v != nil && isComplex(&v.declaration) }) {
		n.lacks("on complex numbers")
	}
}

const imaginaryBits = 1 << 32 // what the upper half is worth

func realTransform(n *node) {
	along := func(x *value, axis int, oneSided int64) *value {
		return n.add("DFT", graph.Attrs{"onesided": oneSided}, x, n.reshape(n.item(n.in[1], axis)), n.number(tensor.Int64, float64(axis-3)))
	}
	pairs := along(along(n.add("Unsqueeze", nil, n.in[0], n.ints(-1)), 1, 1), 0, 0)
	halves := n.add("Mul", nil, n.cast(n.bitCast(pairs, tensor.Uint32), tensor.Uint64), n.constant(tensor.Vector[uint64](1, imaginaryBits)))
	n.give(n.add("ReduceSum", graph.Attrs{"keepdims": int64(0)}, halves, n.ints(-1)))
}

func complexPart(name string, of func(n *node, re, im *value) *value) lowering {
	return lowering{name, 1, 1, func(n *node) {
		low := func(v *value) *value { return n.bitCast(n.cast(v, tensor.Uint32), tensor.Float32) }
		n.give(of(n, low(n.in[0]), low(n.add("Div", nil, n.in[0], n.number(tensor.Uint64, imaginaryBits)))))
	}}
}
