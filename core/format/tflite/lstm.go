package tflite

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(
		lowering{"LSTM", 1, 1, func(n *node) {
			if basic := n.options.flag(3); basic {
				basicLSTM(n)
				return
			}
			n.give(n.recur(n.lstm(oneWay, false), course{timeMajor: true}))
		}},
		lowering{"UNIDIRECTIONAL_SEQUENCE_LSTM", 1, 1, func(n *node) {
			const timeMajor, diagonal = 3, 5
			if c := (course{timeMajor: n.options.flag(timeMajor)}); n.isPlainLSTM() && !n.options.flag(diagonal) {
				n.give(n.plainLSTM(c))
			} else {
				n.give(n.recur(n.lstm(oneWay, n.options.flag(diagonal)), c))
			}
		}},
		lowering{"BIDIRECTIONAL_SEQUENCE_LSTM", 1, 1, bidirectionalLSTM},
	)
}

// The gates, in the order of their inputs.
const (
	inputGate = iota
	forgetGate
	cellGate
	outputGate
	lstmGates
)

// Where the inputs of one direction lie, from the first of its weights on.
const (
	lstmRecurrentWeights = 4
	lstmPeepholes        = 8 // The cell's gate has none.
	lstmBiases           = 11
	lstmProjection       = 15 // and then its bias
)

// lstmInputs has the positions of the first weights, of the output's state and then the cell's, and
// of the factors of any normalization.
type lstmInputs struct{ weights, states, factors int }

var oneWay = lstmInputs{1, 18, 20}

// firstGate returns the forget gate for a layer whose input gate is only the complement of that.
func (n *node) firstGate(weights int) int {
	if n.optional(weights) == nil {
		return forgetGate
	}
	return inputGate
}

// gateWeights stacks the matrices that the gates multiply x by.
func (n *node) gateWeights(x *value, first, gate int) *value {
	var matrices []*value
	for ; gate < lstmGates; gate++ {
		matrices = append(matrices, n.required(first+gate))
	}
	return n.stack(x, matrices...)
}

func (n *node) lstm(at lstmInputs, diagonal bool) layer {
	x, first := n.in[0], n.firstGate(at.weights)
	l := layer{sequences: []*value{x}, weights: []*value{n.gateWeights(x, at.weights, first)}, states: []int{at.states, at.states + 1}}
	normalized := n.optional(at.factors+forgetGate) != nil
	if !normalized {
		var biases []*value
		for gate := first; gate < lstmGates; gate++ {
			biases = append(biases, n.bias(n.required(at.weights+lstmBiases+gate), x, n.required(at.weights+gate)))
		}
		l.bias = n.concat(0, biases...)
	}
	recurrent := n.gateWeights(x, at.weights+lstmRecurrentWeights, first)
	// The gates of a quantized layer have 3 bits before the point.
	saturated := func(gates *value) *value {
		if x.quantization == nil || normalized {
			return gates
		}
		return n.clip(gates, -8, 8)
	}
	l.step = func(gates *value, states []*value) []*value {
		var fedBack *value
		if diagonal {
			fedBack = n.add("Mul", nil, n.add("Tile", nil, n.real(states[0]), n.ints(1, lstmGates-first)), recurrent)
		} else {
			fedBack = n.linear(states[0], recurrent, nil)
		}
		parts := n.split(saturated(n.add("Add", nil, fedBack, saturated(gates))), 1, lstmGates-first)
		return n.lstmCell(at, append(make([]*value, first), parts...), n.real(states[1]))
	}
	return l
}

// lstmCell returns the next output and the next cell, given the sums of products for each gate.
func (n *node) lstmCell(at lstmInputs, gates []*value, cell *value) []*value {
	const activation, cellLimit, projectionLimit = 0, 1, 2
	x := n.in[0]
	complete := func(gate int, cell *value) *value {
		y := gates[gate]
		if peephole := n.optional(at.weights + lstmPeepholes + min(gate, cellGate)); peephole != nil && gate != cellGate {
			y = n.add("Add", nil, y, n.add("Mul", nil, cell, n.real(n.weights(peephole, x))))
		}
		if factors := n.optional(at.factors + gate); factors != nil {
			y = n.add("LayerNormalization", graph.Attrs{"epsilon": float32(1e-8)}, y, n.real(factors), n.real(n.optional(at.weights+lstmBiases+gate)))
		}
		if gate == cellGate {
			return n.activate(y, n.options.enum(activation))
		}
		return n.add("Sigmoid", nil, y)
	}
	limited := func(y *value, slot int) *value {
		if limit := float64(n.options.float(slot)); limit > 0 {
			return n.clip(y, -limit, limit)
		}
		return y
	}
	forget := complete(forgetGate, cell)
	var admit *value
	if gates[inputGate] == nil {
		admit = n.add("Sub", nil, n.realNumber(1), forget)
	} else {
		admit = complete(inputGate, cell)
	}
	cell = limited(n.add("Add", nil, n.add("Mul", nil, forget, cell), n.add("Mul", nil, admit, complete(cellGate, cell))), cellLimit)
	y := n.add("Mul", nil, complete(outputGate, cell), n.activate(cell, n.options.enum(activation))).of(x.realType(), nil)
	if projection := n.optional(at.weights + lstmProjection); projection != nil {
		if len(n.intermediates) == lstmGates+1 { // The last has the scale of what is projected.
			y = n.quantize(y, n.graph.tensors[n.intermediates[lstmGates]])
		}
		y = limited(n.linear(y, projection, n.optional(at.weights+lstmProjection+1)), projectionLimit)
	}
	return []*value{y, cell}
}

// isPlainLSTM reports whether a layer of one direction is one that the IR has, and back ends tune.
func (n *node) isPlainLSTM() bool {
	extras := []int{oneWay.weights + lstmPeepholes, oneWay.weights + lstmPeepholes + forgetGate, oneWay.weights + lstmProjection, oneWay.factors + forgetGate}
	return n.in[0].elem == tensor.Float32 && len(n.in[0].shape) == 3 && n.options.enum(0) == fusedTanh &&
		n.firstGate(oneWay.weights) == inputGate && !slices.ContainsFunc(extras, func(i int) bool { return n.optional(i) != nil })
}

func (n *node) plainLSTM(c course) *value {
	const cellLimit = 1
	stacked := func(first int) *value {
		var parts []*value
		for _, gate := range []int{inputGate, outputGate, forgetGate, cellGate} {
			parts = append(parts, n.real(n.weights(n.required(oneWay.weights+first+gate), n.in[0])))
		}
		return n.add("Unsqueeze", nil, n.concat(0, parts...), n.ints(0))
	}
	attrs, direction := graph.Attrs{}, 0
	if !c.timeMajor {
		attrs["layout"], direction = int64(1), 1
	}
	if limit := n.options.float(cellLimit); limit > 0 {
		attrs[graph.CellLimitAttr] = limit
	}
	bias := stacked(lstmBiases) // The IR has a second one, for the recurrent product.
	bias = n.add("Pad", nil, bias, n.list(n.ints(0, 0, 0), n.size(bias, 1)))
	state := func(i int) *value { return n.add("Unsqueeze", nil, n.required(oneWay.states+i), n.ints(direction)) }
	results := n.addMany("LSTM", attrs, 3, n.in[0], stacked(0), stacked(lstmRecurrentWeights), bias, nil, state(0), state(1))
	for i, last := range results[1:] {
		n.update(oneWay.states+i, n.add("Squeeze", nil, last, n.ints(direction)))
	}
	return n.add("Squeeze", nil, results[0], n.ints(direction+1))
}

func bidirectionalLSTM(n *node) {
	const joined, timeMajor = 3, 4
	const second, secondWeights, none = 39, 40, 48
	directions := []lstmInputs{{1, 35, none}, {18, 37, none}}
	weights := func(direction int) *value {
		first := secondWeights + direction*lstmGates
		if n.optional(first+forgetGate) == nil {
			return nil
		}
		return n.gateWeights(n.in[second], first, n.firstGate(directions[direction].weights))
	}
	layers := [2]layer{n.lstm(directions[0], false), n.lstm(directions[1], false)}
	n.bothWays(layers, n.optional(second), weights, scalarField[int8](n.options, timeMajor, 1) != 0, n.options.flag(joined))
}

// basicLSTM has one matrix for the input and the last output together, and gives what it computes on the way too.
func basicLSTM(n *node) {
	const lastOutput, weights, bias, lastCell = 1, 2, 3, 4
	if len(n.out) != 4 {
		n.failf("it has %d outputs, expected 4", len(n.out))
		return
	}
	both := n.concat(1, n.in[0], n.required(lastOutput))
	sums := n.quantize(n.linear(both, n.required(weights), n.required(bias)), n.out[3])
	gates := n.split(n.real(sums), 1, lstmGates) // The forget gate is the third.
	gated := func(gate int, y *value) *value { return n.add("Mul", nil, n.add("Sigmoid", nil, gates[gate]), y) }
	cell := n.add("Add", nil, gated(0, n.add("Tanh", nil, gates[1])), gated(2, n.real(n.required(lastCell))))
	y := n.quantize(gated(3, n.add("Tanh", nil, cell)), n.out[0])
	cell = n.quantize(cell, n.out[1])
	n.update(lastOutput, y)
	n.update(lastCell, cell)
	n.give(y, cell, both, sums)
}
