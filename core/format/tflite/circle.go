package tflite

import "github.com/plait-runtime/plait/core/graph"

func init() {
	register(
		lowering{"INSTANCE_NORM", 3, 1, instanceNorm},
		lowering{"RMS_NORM", 2, 1, func(n *node) {
			y := n.add("RMSNormalization", graph.Attrs{"epsilon": n.options.float(0)}, n.real(n.in[0]), n.real(n.in[1]))
			n.giveReal(n.plus(y, n.real(n.input(2))))
		}},
		lowering{"ROPE", 3, 1, rope},
		lowering{"GRU", 2, 1, gru},
	)
}

// instanceNorm takes an image with its channels last, or three axes with the channels second.
func instanceNorm(n *node) {
	const epsilon, activation = 0, 1
	x, image := n.in[0], n.rank(n.in[0]) == 4
	if image {
		x = n.channelsFirst(x, 4)
	}
	perChannel := func(v *value) *value { return n.add("Expand", nil, n.reshape(n.real(v), n.ints(-1)), n.size(x, 1)) }
	y := n.add("InstanceNormalization", graph.Attrs{"epsilon": n.options.float(epsilon)}, n.real(x), perChannel(n.in[1]), perChannel(n.in[2]))
	if y = n.quantize(n.activate(y, n.options.enum(activation)), n.out[0]); image {
		y = n.channelsLast(y, 4)
	}
	n.give(y)
}

// rope pairs the two halves of the last axis. Its tables of sines and cosines have all of that axis.
func rope(n *node) {
	if n.options.integer(0) != 0 {
		n.lacks("in the mode GPT_J")
	}
	x := n.real(n.in[0])
	halves := n.split(x, -1, 2)
	turned := n.concat(-1, n.add("Neg", nil, halves[1]), halves[0])
	n.giveReal(n.add("Add", nil, n.add("Mul", nil, x, n.real(n.in[2])), n.add("Mul", nil, turned, n.real(n.in[1]))))
}

// gru follows Circle's runtimes over its schema: time is the first axis whatever the options say, and
// the weights called hidden_hidden are those of the input.
func gru(n *node) {
	const activation, sequences = 0, 1
	const weights, bias, recurrentWeights, recurrentBias, state = 1, 2, 3, 4, 5
	if fused := n.options.enum(activation); fused != fusedNone && fused != fusedTanh {
		n.lacks("with activation %d", fused)
	}
	x, rows := n.in[0], n.size(n.in[weights], 0)
	oneWay := func(v *value) *value { return n.add("Unsqueeze", nil, v, n.ints(0)) }
	matrix := func(i int) *value { return oneWay(n.real(n.weights(n.required(i), x))) }
	vector := func(i int) *value {
		if n.optional(i) == nil {
			return n.add("Expand", nil, n.realNumber(0), rows)
		}
		return n.real(n.in[i])
	}
	first := n.reshape(n.real(n.required(state)), n.ints(1), n.size(x, 1), n.ints(-1))
	results := n.addMany("GRU", graph.Attrs{"linear_before_reset": int64(1)}, 2,
		n.real(x), matrix(weights), matrix(recurrentWeights), oneWay(n.concat(0, vector(bias), vector(recurrentBias))), nil, first)
	switch {
	case n.options.flag(sequences):
		n.giveReal(n.add("Squeeze", nil, results[0], n.ints(1)))
	case len(n.out[0].shape) == 2:
		n.giveReal(n.add("Squeeze", nil, results[1], n.ints(0)))
	default:
		n.giveReal(results[1])
	}
}
