package tflite

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// A recurrent layer is a Scan of its step, unless it is a plain LSTM. The IR's own layers have no
// projection, no normalization, and no state that is rounded to codes.
func init() {
	register(
		lowering{"RNN", 5, 1, func(n *node) {
			n.give(n.recur(n.rnn(n.in[0], 1, n.options.enum(0)), course{timeMajor: true}))
		}},
		lowering{"UNIDIRECTIONAL_SEQUENCE_RNN", 5, 1, func(n *node) {
			const timeMajor, activation = 0, 1
			n.give(n.recur(n.rnn(n.in[0], 1, n.options.enum(activation)), course{timeMajor: n.options.flag(timeMajor)}))
		}},
		lowering{"BIDIRECTIONAL_SEQUENCE_RNN", 9, 1, bidirectionalRNN},
		lowering{"SVDF", 3, 1, svdf},
	)
}

// layer is one direction of a recurrent layer.
type layer struct {
	// The gates start as the sum of the bias and of each sequence times its weights.
	sequences, weights []*value
	bias               *value
	states             []int // their positions among the inputs; the first is also the output
	// step returns the next states as real numbers, given the gates of one time and the states as codes.
	step func(gates *value, states []*value) []*value
}

// course is the way in which a layer goes through its sequences.
type course struct{ timeMajor, backwards bool }

// optional is input for the operators that may also leave one out by giving an empty one.
func (n *node) optional(i int) *value {
	if v := n.input(i); v != nil && (len(v.shape) == 0 || v.shape.Count() > 0) {
		return v
	}
	return nil
}

// recur returns the outputs of a layer, and updates its states. An input of two axes is one time.
func (n *node) recur(l layer, c course) *value {
	var gates *value
	for i, x := range l.sequences {
		gates = n.plus(n.linear(n.reshape(x, n.ints(-1), n.size(x, -1)), l.weights[i], l.bias), gates)
		l.bias = nil
	}
	var states []*value
	for _, i := range l.states {
		states = append(states, n.required(i))
	}
	step := func(gates *value, previous []*value) []*value {
		next := l.step(gates, previous)
		for i, state := range states {
			next[i] = n.quantize(next[i], &state.declaration)
		}
		return append(next, next[0])
	}
	var results []*value
	if x := l.sequences[0]; len(x.shape) == 2 {
		results = step(gates, states)
	} else {
		results = n.scan(n.reshape(gates, n.sizes(x, 0, 2), n.size(gates, 1)), states, c, step)
	}
	for i, position := range l.states {
		n.update(position, results[i])
	}
	return results[len(states)]
}

// scan adds a Scan, whose step gives the next states and then its output.
func (b *builder) scan(sequence *value, states []*value, c course, step func(x *value, states []*value) []*value) []*value {
	inner := b.nest(nil, func() []*value {
		previous := make([]*value, len(states))
		for i, state := range states {
			previous[i] = b.parameter().of(state.elem, state.quantization)
		}
		return step(b.parameter(), previous)
	})
	axes, directions := []int64{1}, []int64{0}
	if c.timeMajor {
		axes[0] = 0
	}
	if c.backwards {
		directions[0] = 1
	}
	return b.addMany("Scan", graph.Attrs{
		"body": b.finish(inner, nil), "num_scan_inputs": int64(1),
		"scan_input_axes": axes, "scan_output_axes": axes, "scan_input_directions": directions, "scan_output_directions": directions,
	}, len(states)+1, append(slices.Clone(states), sequence)...)
}

// stack joins the matrices that x is multiplied by, by their rows. Codes stay codes, with a scale for each row.
func (b *builder) stack(x *value, matrices ...*value) *value {
	var scales []float32
	var zeros []int64
	parts, quantized := make([]*value, len(matrices)), true
	for i, w := range matrices {
		parts[i] = b.weights(w, x)
		scale, zero, single := parts[i].quantization.single()
		if quantized = quantized && single && w.data != nil && len(w.shape) == 2 && b.Spend(12*w.shape[0]); quantized {
			scales, zeros = append(scales, slices.Repeat([]float32{scale}, w.shape[0])...), append(zeros, slices.Repeat([]int64{zero}, w.shape[0])...)
		}
	}
	if !quantized {
		for i, w := range parts {
			parts[i] = b.real(w)
		}
		return b.concat(0, parts...)
	}
	elem := parts[0].elem
	return b.concat(0, parts...).of(elem, &quantization{scale: tensor.Vector(scales...), zero: tensor.Narrow(elem, tensor.Shape{len(zeros)}, zeros)})
}

// rnn returns the layer whose inputs, from the first on, are the weights of x and of the state, the bias and the state.
func (n *node) rnn(x *value, first, activation int) layer {
	return layer{
		sequences: []*value{x}, weights: n.in[first : first+1 : first+1], bias: n.in[first+2], states: []int{first + 3},
		step: func(gates *value, states []*value) []*value {
			return []*value{n.activate(n.plus(n.linear(states[0], n.in[first+1], nil), gates), activation)}
		},
	}
}

// bothWays gives the outputs of two layers, side by side or joined. A second sequence goes to both,
// where they have weights for it, and otherwise takes the place of the first in the backward one.
func (n *node) bothWays(layers [2]layer, second *value, weights func(direction int) *value, timeMajor, joined bool) {
	var outputs []*value
	for direction, l := range layers {
		if second != nil {
			if w := weights(direction); w != nil {
				l.sequences, l.weights = append(l.sequences, second), append(l.weights, w)
			} else if direction == 1 {
				l.sequences = []*value{second}
			}
		}
		outputs = append(outputs, n.recur(l, course{timeMajor, direction == 1}))
	}
	if joined {
		outputs = []*value{n.concat(-1, outputs...)}
	}
	n.give(outputs...)
}

func bidirectionalRNN(n *node) {
	const timeMajor, activation, joined = 0, 1, 2
	const forward, backward, second, secondWeights = 1, 5, 9, 10
	layers := [2]layer{n.rnn(n.in[0], forward, n.options.enum(activation)), n.rnn(n.in[0], backward, n.options.enum(activation))}
	weights := func(direction int) *value { return n.optional(secondWeights + direction) }
	n.bothWays(layers, n.optional(second), weights, n.options.flag(timeMajor), n.options.flag(joined))
}

// svdf filters its input into features, keeps the latest of each, and filters those over time.
// Each output is the sum of as many features as the rank.
func svdf(n *node) {
	const rank, activation = 0, 1
	const memoryInput = 4
	x, overTime, memory := n.in[0], n.in[2], n.required(memoryInput)
	batch := n.size(x, 0)
	features := n.quantize(n.linear(x, n.in[1], nil), &memory.declaration)
	kept := n.slice(n.reshape(memory, batch, n.sizes(overTime, 0, 2)), 2, 1, 1<<31)
	kept = n.concat(2, kept, n.add("Unsqueeze", nil, features, n.ints(2)))
	n.update(memoryInput, n.reshape(kept, batch, n.ints(-1)))

	terms := n.add("Mul", nil, n.real(kept), n.real(n.weights(overTime, x)))
	terms = n.reshape(terms, batch, n.ints(-1), n.add("Mul", nil, n.size(overTime, 1), n.ints(n.options.integer(rank))))
	y := n.plus(n.add("ReduceSum", graph.Attrs{"keepdims": int64(0)}, terms, n.ints(2)), n.bias(n.input(3), memory, overTime))
	if x.quantization == nil { // LiteRT applies none to codes.
		y = n.activate(y, n.options.enum(activation))
	}
	n.giveReal(y)
}
