package cpu

import (
	"fmt"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// recurrent is an RNN, a GRU or an LSTM. Each direction, of each part of the batch, is a pass that
// owes nothing to the others.
type recurrent struct {
	*tuned
	ops.Recurrence
	op        graph.Op
	gates     int
	functions []isa.Function // the activations, of one direction after the other

	steps, batch, depth, hidden int
	items, units                partition // of the batch into passes, and of a pass among threads
	stride                      int       // between the sums of two items
	factors                     int       // that the gates are packed as
	ahead                       int       // for how many steps the input is multiplied at a time
	w, r                        packedInput

	sums, states, cells, spare array[float32]
	moment                     array[moment]
	table                      array[uintptr] // each worker has its own
}

// moment is how far the passes are. A GRU whose reset comes before its product takes two rounds for
// a step, since that product needs the reset of every unit.
type moment struct{ step, round int }

var gateFunctions = map[string]isa.Function{
	"sigmoid": {Kind: isa.Sigmoid}, "tanh": {Kind: isa.Tanh}, "relu": {Kind: isa.Clamp, B: isa.Unbounded.Max},
}

// buildRecurrent leaves clipping, peepholes, coupled gates and rare activations to the plain kernel.
func buildRecurrent(s site) (*kernel.Kernel, error) {
	base := recurrent{tuned: s.tuned, Recurrence: ops.ReadRecurrence(s.node), op: s.node.Op}
	if s.node.Inputs[ops.RecurrentX].Type != tensor.Float32 || !base.Ordinary {
		return nil, nil
	}
	for _, name := range base.Activations {
		f, ok := gateFunctions[name]
		if !ok {
			return nil, nil
		}
		base.functions = append(base.functions, f)
	}
	base.gates = map[graph.Op]int{"RNN": 1, "GRU": 3, "LSTM": 4}[base.op]
	w, r := base.packing(ops.RecurrentW), base.packing(ops.RecurrentR)
	k := s.kernel(func(in []*tensor.Tensor, _ []tensor.Shape) kernel.Work { return base.work(in, w, r) })
	recipe := fmt.Sprint("gates", isa.TileCols, base.gates, unitGrain)
	if err := s.packInto(k, w, recipe); err != nil {
		return nil, err
	}
	return k, s.packInto(k, r, recipe)
}

// unitGrain is the units of a step that a thread takes at a time.
const unitGrain = isa.PanelGroup * isa.TileCols

// factorsFor returns how many products the gates of a direction are. Those of an LSTM that threads
// cannot share are one, which saves calls and half-empty panels.
func (r *recurrent) factorsFor(hidden int) int {
	if r.op == "LSTM" && hidden <= unitGrain {
		return 1
	}
	return r.gates
}

// gateFactor returns the weights of some gates, of one direction, as the right operand of a product.
func gateFactor(cols, depth int) factor {
	return factor{taps: 1, depth: depth, cols: cols, depthStep: 1, colStep: depth}
}

func (r *recurrent) packing(input int) *packing {
	layout := func(shape tensor.Shape) (f factor, count int) {
		factors := r.factorsFor(shape[1] / r.gates)
		return gateFactor(shape[1]/factors, shape[2]), shape[0] * factors
	}
	return &packing{
		input: input,
		count: func(shape tensor.Shape) int {
			f, count := layout(shape)
			return count * f.panels() * f.panelSize()
		},
		pack: func(dst []float32, src *tensor.Tensor) {
			f, count := layout(src.Shape)
			for i := range count {
				f.packAll(r.set, dst[i*f.panels()*f.panelSize():], floats(src)[i*f.cols*f.depth:])
			}
		},
	}
}

const (
	// rowsAhead is enough rows of the input to pay for fetching its weights, and for the recurrent
	// ones that those push out of the cache.
	rowsAhead = 16 * isa.TileRows
	// sharedStep is the fewest products for which a thread is worth waiting for in every step.
	sharedStep = 64 << 10
)

func (r recurrent) work(in []*tensor.Tensor, w, recurrentWeights *packing) kernel.Work {
	x := in[ops.RecurrentX].Shape
	r.steps, r.batch, r.depth, r.hidden = x[0], x[1], x[2], in[ops.RecurrentR].Shape[2]
	if r.BatchFirst {
		r.steps, r.batch = r.batch, r.steps
	}
	r.stride, r.factors = r.gates*r.hidden, r.factorsFor(r.hidden)
	r.items = partitionOf(r.batch, 1, max(ceilDiv(r.batch, rowsAhead), min(ceilDiv(r.threads, r.Directions), r.batch/isa.FewRows)))
	passes := r.Directions * r.items.parts
	r.units = partitionOf(r.hidden, unitGrain, min(r.threads/passes, r.items.most()*r.stride*r.hidden/sharedStep))
	r.ahead = max(1, min(r.steps, rowsAhead/r.items.most()))

	var shared, own scratch
	state := r.Directions * r.batch * r.hidden
	r.w, r.r = w.within(&shared, in), recurrentWeights.within(&shared, in)
	r.sums, r.states = reserve[float32](&shared, r.ahead*r.gates*state), reserve[float32](&shared, 2*state)
	r.cells, r.spare, r.moment = reserve[float32](&shared, state), reserve[float32](&shared, state), reserve[moment](&shared, 1)
	r.table = reserve[uintptr](&own, r.ahead*r.items.most())
	return kernel.Work{Scratch: shared.size, WorkerScratch: own.size, Launch: r.w.before(r.r.before(r.launch(passes)))}
}

// launch gives a thread whole passes or, where those are too few, its units of each step.
func (r *recurrent) launch(passes int) launcher {
	rounds := 1
	if r.op == "GRU" && !r.LinearBeforeReset {
		rounds = 2
	}
	wholePass := func(c *kernel.Context, worker, i int) {
		p := r.pass(c, worker, i, interval{0, r.hidden})
		for step := 0; step < r.steps && !c.Stopped(); step++ {
			for round := range rounds {
				p.advance(moment{step, round})
			}
		}
	}
	partOfStep := func(c *kernel.Context, worker, i int) {
		p := r.pass(c, worker, i/r.units.parts, r.units.part(i%r.units.parts))
		p.advance(r.moment.in(c.Scratch())[0])
	}
	return func(c *kernel.Context) error {
		if err := ops.CheckSequenceLengths(c, r.batch, r.steps); err != nil {
			return err
		}
		memory := c.Scratch()
		r.copyState(r.statesAt(c, 0), floats(c.Input(ops.RecurrentH)), true)
		r.copyState(r.cells.in(memory), floats(c.Input(ops.RecurrentC)), true)
		if r.units.parts == 1 {
			c.Parallel(passes, wholePass)
		}
		for i := 0; r.units.parts > 1 && i < r.steps*rounds && !c.Stopped(); i++ {
			r.moment.in(memory)[0] = moment{i / rounds, i % rounds}
			c.Parallel(passes*r.units.parts, partOfStep)
		}
		last := [...][]float32{r.statesAt(c, r.steps), r.cells.in(memory)}
		for i, output := range c.Outputs[1:] {
			r.copyState(last[i], floats(output), false)
		}
		return nil
	}
}

// statesAt returns the states before a step. Those after it lie beside them, since threads that
// write some units of the one still read all of the other.
func (r *recurrent) statesAt(c *kernel.Context, step int) []float32 {
	return r.states.in(c.Scratch())[step%2*r.cells.count:][:r.cells.count]
}

// copyState copies between a state as it is here, by direction and then item, and as the node has it.
func (r *recurrent) copyState(own, node []float32, inwards bool) {
	if node == nil {
		clear(own)
		return
	}
	for row := range r.Directions * r.batch {
		at := row
		if r.BatchFirst {
			at = row%r.batch*r.Directions + row/r.batch
		}
		if a, b := own[row*r.hidden:][:r.hidden], node[at*r.hidden:][:r.hidden]; inwards {
			copy(a, b)
		} else {
			copy(b, a)
		}
	}
}
