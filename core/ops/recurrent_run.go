package ops

import (
	"fmt"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

// recurrentShares is the most parts into which a launch divides its sequences. Each part allocates
// one recurrentPass, so memory does not grow with the batch.
const recurrentShares = 16

func runRecurrence[T tensor.Float](r *recurrence) Run {
	return func(c *kernel.Context) error {
		x := c.Inputs[RecurrentX].Shape
		steps, batch, hidden := x[0], x[1], c.Inputs[RecurrentR].Shape[2]
		if r.BatchFirst {
			steps, batch = batch, steps
		}
		if err := CheckSequenceLengths(c, batch, steps); err != nil {
			return err
		}
		passes := batch * r.Directions
		shares := min(passes, recurrentShares)
		inBlocks(c, shares, steps*r.cell.gates()*hidden*(x[2]+hidden), func(first, end int) {
			p := recurrentPass[T]{
				recurrence: r, steps: steps, batch: batch,
				h: make([]T, hidden), memory: make([]T, hidden), sums: make([]float64, r.cell.gates()*hidden),
			}
			for i := first * passes / shares; i < end*passes/shares; i++ {
				p.run(c, i/batch, i%batch)
			}
		})
		return nil
	}
}

// CheckSequenceLengths fails if the lengths that a recurrent node is given exceed its steps.
func CheckSequenceLengths(c *kernel.Context, batch, steps int) error {
	for item := range batch {
		if length := SequenceLength(c, item, steps); length < 0 || length > steps {
			return fmt.Errorf("sequence %d has length %d, expected 0 to %d", item, length, steps)
		}
	}
	return nil
}

// SequenceLength returns how many of the steps belong to an item of the batch.
func SequenceLength(c *kernel.Context, item, steps int) int {
	length := [1]int64{int64(steps)}
	if lengths := c.Input(recurrentLengths); lengths != nil {
		tensor.Load(length[:], lengths, item, 1)
	}
	return int(length[0])
}

// recurrentPass goes through one sequence at a time, in one direction. Its state is of type T, so
// that a sequence gives the same result whole as in pieces.
type recurrentPass[T tensor.Float] struct {
	*recurrence
	steps, batch int

	// Those of the current direction. The last two may be nil.
	activate              []gateActivation
	w, r, bias, peepholes []T

	h      []T
	memory []T       // the cell of an LSTM; in a GRU, h once reset
	sums   []float64 // what goes into the activations, gate after gate
}

func (p *recurrentPass[T]) run(c *kernel.Context, direction, item int) {
	hidden := len(p.h)
	row := func(input, i, rows int) []T {
		if c.Input(input) == nil {
			return nil
		}
		elements := tensor.Elements[T](c.Inputs[input])
		size := len(elements) / rows
		return elements[i*size:][:size]
	}
	p.activate = p.activations[direction]
	p.w, p.r = row(RecurrentW, direction, p.Directions), row(RecurrentR, direction, p.Directions)
	p.bias, p.peepholes = row(RecurrentB, direction, p.Directions), row(recurrentPeepholes, direction, p.Directions)

	stateRow := direction*p.batch + item
	if p.BatchFirst {
		stateRow = item*p.Directions + direction
	}
	states := [][]T{p.h, p.memory}
	for i, state := range states {
		clear(state)
		copy(state, row(RecurrentH+i, stateRow, p.Directions*p.batch))
	}

	length := SequenceLength(c, item, p.steps)
	for step := 0; step < p.steps && !c.Stopped(); step++ {
		t := step
		if step < length && p.Reverse && direction == p.Directions-1 {
			t = length - 1 - step
		}
		xRow, yRow := t*p.batch+item, t*p.Directions*p.batch+stateRow
		if p.BatchFirst {
			xRow = item*p.steps + t
			yRow = xRow*p.Directions + direction
		}
		if y := tensor.Elements[T](c.Outputs[0])[yRow*hidden:][:hidden]; step < length {
			p.step(row(RecurrentX, xRow, p.steps*p.batch))
			copy(y, p.h)
		} else {
			clear(y)
		}
	}
	for i, output := range c.Outputs[1:] {
		copy(tensor.Elements[T](output)[stateRow*hidden:], states[i])
	}
}

func (p *recurrentPass[T]) step(x []T) {
	clear(p.sums)
	switch p.cell {
	case rnnCell:
		for j, sum := range p.gate(0, x, p.h) {
			p.h[j] = T(p.clipped(0, sum))
		}
	case gruCell:
		p.stepGRU(x)
	case lstmCell:
		p.stepLSTM(x)
	}
}

func (p *recurrentPass[T]) stepGRU(x []T) {
	update, reset, candidate := p.gate(0, x, p.h), p.gate(1, x, p.h), p.sumsOf(2)
	if p.LinearBeforeReset {
		p.addLinear(2, p.h, p.r, p.cell.gates())
		for j := range candidate {
			candidate[j] *= p.clipped(0, reset[j])
		}
		p.addLinear(2, x, p.w, 0)
	} else {
		for j, h := range p.h {
			p.memory[j] = T(p.clipped(0, reset[j]) * float64(h))
		}
		p.gate(2, x, p.memory)
	}
	for j, h := range p.h {
		z := p.clipped(0, update[j])
		p.h[j] = T((1-z)*p.clipped(1, candidate[j]) + z*float64(h))
	}
}

func (p *recurrentPass[T]) stepLSTM(x []T) {
	input, output, forget, candidate := p.gate(0, x, p.h), p.gate(1, x, p.h), p.gate(2, x, p.h), p.gate(3, x, p.h)
	for j := range p.h {
		cell := float64(p.memory[j])
		i := p.clipped(0, input[j]+p.peep(0, j, cell))
		f := 1 - i
		if !p.inputForget {
			f = p.clipped(0, forget[j]+p.peep(2, j, cell))
		}
		cell = min(max(f*cell+i*p.clipped(1, candidate[j]), -float64(p.CellLimit)), float64(p.CellLimit))
		o := p.clipped(0, output[j]+p.peep(1, j, cell))
		p.memory[j], p.h[j] = T(cell), T(o*p.activate[2](cell)) // As in ONNX Runtime, "clip" spares the cell.
	}
}

// peep returns what a gate of an LSTM sees of the j-th element of the cell.
func (p *recurrentPass[T]) peep(gate, j int, cell float64) float64 {
	if p.peepholes == nil {
		return 0
	}
	return float64(p.peepholes[gate*len(p.h)+j]) * cell
}

// clipped applies the i-th activation to a sum, once that is clipped.
func (p *recurrentPass[T]) clipped(i int, sum float64) float64 {
	return p.activate[i](min(max(sum, -p.clip), p.clip))
}

func (p *recurrentPass[T]) sumsOf(gate int) []float64 { return p.sums[gate*len(p.h):][:len(p.h)] }

// gate adds the parts of the input and of the state to the sums of a gate, and returns these.
func (p *recurrentPass[T]) gate(gate int, x, h []T) []float64 {
	p.addLinear(gate, x, p.w, 0)
	p.addLinear(gate, h, p.r, p.cell.gates())
	return p.sumsOf(gate)
}

// addLinear adds to the sums of a gate its weights times v, and its bias, which comes that many
// gates further on in B.
func (p *recurrentPass[T]) addLinear(gate int, v, weights []T, further int) {
	sums, depth := p.sumsOf(gate), len(v)
	addProduct(sums, depth, matrix[T]{v, 0, depth, 1}, matrix[T]{weights, gate * len(sums) * depth, 1, depth})
	if p.bias != nil {
		for j, bias := range p.bias[(further+gate)*len(sums):][:len(sums)] {
			sums[j] += float64(bias)
		}
	}
}
