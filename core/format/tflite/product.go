package tflite

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(lowering{"FULLY_CONNECTED", 2, 1, fullyConnected}, lowering{"BATCH_MATMUL", 2, 1, batchMatMul})
}

// linear returns the real numbers x·wᵀ + bias, for a matrix x and a bias that may be absent.
func (b *builder) linear(x, w, bias *value) *value {
	w = b.weights(w, x)
	return b.add("Gemm", graph.Attrs{"transB": int64(1)}, b.real(x), b.real(w), b.bias(bias, x, w))
}

// plus returns y + addend, or y if there is no addend.
func (b *builder) plus(y, addend *value) *value {
	if addend == nil {
		return y
	}
	return b.add("Add", nil, y, addend)
}

// fullyConnected has the weights [outputs, inputs], and takes its input as rows of that length.
func fullyConnected(n *node) {
	const activation, format, keepsAxes = 0, 1, 2
	bias := n.input(2)
	x, w := n.factors(n.in[0], n.in[1], bias, n.options.enum(activation))
	if n.options.flag(format) {
		n.lacks("with shuffled weights")
	}
	if n.options.flag(keepsAxes) && w.quantization == nil {
		// With no Reshape after it, the product can take in what follows.
		y := n.add("MatMul", nil, n.real(x), n.transpose(w, 1, 0))
		n.giveReal(n.activate(n.plus(y, n.bias(bias, x, w)), n.options.enum(activation)))
		return
	}
	y := n.linear(n.reshape(x, n.ints(-1), n.size(w, 1)), w, bias)
	y = n.quantize(n.activate(y, n.options.enum(activation)), n.out[0])
	if n.options.flag(keepsAxes) {
		y = n.reshape(y, n.sizes(x, 0, -1), n.size(w, 0))
	}
	n.give(y)
}

func batchMatMul(n *node) {
	a, b := n.factors(n.in[0], n.in[1], nil, fusedNone)
	operands := []*value{a, b}
	for slot, v := range operands {
		if !n.options.flag(slot) {
			continue
		}
		if rank := n.rank(n.in[slot]); rank >= 2 {
			operands[slot] = n.transpose(v, append(tensor.FirstAxes(rank-2), rank-1, rank-2)...)
		} else if n.in[slot].ranked {
			n.failf("it transposes shape %v, expected matrices", n.in[slot].shape)
		}
	}
	if n.out[0].elem == tensor.Int32 && a.elem == tensor.Int8 { // LiteRT then takes no zero points.
		n.give(n.add("MatMulInteger", nil, operands...))
		return
	}
	n.giveReal(n.add("MatMul", nil, n.real(operands[0]), n.real(operands[1])))
}
