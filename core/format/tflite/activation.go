package tflite

import "github.com/plait-runtime/plait/core/graph"

func init() {
	register(
		activationOp("RELU", fusedRelu), activationOp("RELU_N1_TO_1", fusedReluN1To1), activationOp("RELU6", fusedRelu6),
		unary("LOGISTIC", "Sigmoid"), unary("TANH", "Tanh"), unary("HARD_SWISH", "HardSwish"),
		binary("PRELU", "PRelu"),
		lowering{"LEAKY_RELU", 1, 1, func(n *node) {
			n.giveReal(n.add("LeakyRelu", graph.Attrs{"alpha": n.options.float(0)}, n.real(n.in[0])))
		}},
		lowering{"SOFTMAX", 1, 1, softmax},
	)
}

// The activations that an operator's options can name.
const (
	fusedNone = iota
	fusedRelu
	fusedReluN1To1
	fusedRelu6
	fusedTanh
)

// activate applies one to real numbers of the first output's type.
func (n *node) activate(y *value, activation int) *value {
	switch activation {
	case fusedNone:
	case fusedRelu:
		return n.add("Relu", nil, y)
	case fusedReluN1To1:
		return n.clip(y, -1, 1)
	case fusedRelu6:
		return n.clip(y, 0, 6)
	case fusedTanh:
		return n.add("Tanh", nil, y)
	default:
		n.lacks("with activation %d", activation)
	}
	return y
}

// realNumber returns a scalar of the type of the real numbers that the first output stands for.
func (n *node) realNumber(x float64) *value { return n.number(n.out[0].realType(), x) }

func (n *node) clip(y *value, low, high float64) *value {
	return n.add("Clip", nil, y, n.realNumber(low/float64(n.step)), n.realNumber(high/float64(n.step)))
}

func activationOp(name string, activation int) lowering {
	return lowering{name, 1, 1, func(n *node) { n.giveReal(n.activate(n.real(n.in[0]), activation)) }}
}

func softmax(n *node) {
	x := n.real(n.in[0])
	if beta := n.options.float(0); beta != 1 {
		x = n.add("Mul", nil, x, n.realNumber(float64(beta)))
	}
	n.giveReal(n.add("Softmax", nil, x))
}
