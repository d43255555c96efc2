package cpu

import (
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// pass is some units of some items of a batch, in one direction.
type pass struct {
	*recurrent
	c            *kernel.Context
	worker       int
	direction    int
	items, units interval
}

func (r *recurrent) pass(c *kernel.Context, worker, i int, units interval) pass {
	return pass{r, c, worker, i / r.items.parts, r.items.part(i % r.items.parts), units}
}

// time returns where a step lies in the sequences. Backwards, a short one waits until its end is reached.
func (p *pass) time(step int) int {
	if p.Reverse && p.direction == p.Directions-1 {
		return p.steps - 1 - step
	}
	return step
}

// sumsAt returns the sums of the gates, in a step, from an item on.
func (p *pass) sumsAt(step, item int) []float32 {
	row := (p.direction*p.batch+p.items.first)*p.ahead + step%p.ahead*p.items.size() + item - p.items.first
	return p.sums.in(p.c.Scratch())[row*p.stride:]
}

// multiply completes a product by the units' weights of a gate, or of all if they are one factor, and
// does it. Their bias is in the given half of B.
func (p *pass) multiply(product *isa.Product, weights packedInput, half, gate int) {
	together := p.gates / p.factors
	f := gateFactor(together*p.hidden, product.Left.Depth)
	panel := (p.direction*p.factors+gate)*f.panels() + p.units.first/isa.TileCols
	product.Cols, product.Scale, product.Clamp = together*p.units.size(), 1, isa.Unbounded
	product.Right = isa.Panels{Data: weights.in(p.c)[panel*f.panelSize():], Step: f.panelSize()}
	if bias := floats(p.c.Input(ops.RecurrentB)); bias != nil {
		product.Bias = bias[(2*p.direction+half)*p.stride+gate*p.hidden+p.units.first:]
	}
	p.set.Multiply(*product)
}

// project starts the sums of the next steps, with the part that the input has in them.
func (p *pass) project(first int) {
	x, entries := floats(p.c.Inputs[ops.RecurrentX]), p.table.in(p.c.WorkerScratch(p.worker))[:0]
	for step := first; step < min(p.steps, first+p.ahead); step++ {
		for item := p.items.first; item < p.items.end; item++ {
			row := p.time(step)*p.batch + item
			if p.BatchFirst {
				row = item*p.steps + p.time(step)
			}
			entries = append(entries, piece(x, row*p.depth, p.depth))
		}
	}
	left, sums := isa.Left{Taps: min(p.depth, 1), Depth: p.depth, Table: entries}, p.sumsAt(first, p.items.first)
	for gate := range p.factors {
		out := isa.Matrix{Data: sums[gate*p.hidden+p.units.first:], Stride: p.stride}
		p.multiply(&isa.Product{Rows: len(entries), Left: left, Out: out}, p.w, 0, gate)
	}
}

// advance does a round for each run of items whose sequences reach so far. The others keep their state.
func (p *pass) advance(m moment) {
	if m.step%p.ahead == 0 && m.round == 0 {
		p.project(m.step)
	}
	t := p.time(m.step)
	reaches := func(item int) bool { return t < ops.SequenceLength(p.c, item, p.steps) }
	for first, end := p.items.first, 0; first < p.items.end; first = end {
		active := reaches(first)
		for end = first + 1; end < p.items.end && reaches(end) == active; {
			end++
		}
		row := p.direction*p.batch + first
		g := gates{pass: *p, moment: m, rows: end - first, sums: p.sumsAt(m.step, first), offset: row * p.hidden}
		y := isa.Matrix{Data: floats(p.c.Outputs[0])[(t*p.Directions*p.batch+row)*p.hidden+p.units.first:], Stride: p.hidden}
		if p.BatchFirst {
			y.Data = floats(p.c.Outputs[0])[((first*p.steps+t)*p.Directions+p.direction)*p.hidden+p.units.first:]
			y.Stride = p.steps * p.Directions * p.hidden
		}
		before, after := p.statesAt(p.c, m.step), p.statesAt(p.c, m.step+1)
		switch {
		case !active:
			g.apply(isa.Function{Kind: isa.Copy}, g.own(after), g.own(before))
			for i := range g.rows {
				clear(y.Data[i*y.Stride:][:p.units.size()])
			}
		case g.compute(before, after):
			g.apply(isa.Function{Kind: isa.Copy}, y, g.own(after))
		}
	}
}

// gates is one round, for some neighbouring items of a pass.
type gates struct {
	pass
	moment
	rows   int
	sums   []float32
	offset int // of the first item, in a state
}

// own returns the part of a state that these items and units have.
func (g *gates) own(state []float32) isa.Matrix {
	return isa.Matrix{Data: state[g.offset+g.units.first:], Stride: g.hidden}
}

func (g *gates) gate(i int) isa.Matrix {
	return isa.Matrix{Data: g.sums[i*g.hidden+g.units.first:], Stride: g.stride}
}

func (g *gates) apply(f isa.Function, dst, src isa.Matrix) {
	g.set.Map(f, dst, src, g.rows, g.units.size())
}

func (g *gates) combine(op isa.Operator, dst, a, b isa.Matrix) {
	g.set.Combine(op, dst, a, b, g.rows, g.units.size())
}

// recur sets out to a state times the recurrent weights of a gate, plus the addend if there is one.
func (g *gates) recur(gate int, out isa.Matrix, state []float32, addend isa.Matrix) {
	left := isa.Dense(isa.Matrix{Data: state[g.offset:], Stride: g.hidden}, g.hidden)
	g.multiply(&isa.Product{Rows: g.rows, Left: left, Residual: addend, Out: out}, g.r, 1, gate)
}

// complete adds a state's part to the sums of the gates below end. Each step starts with the weights
// that the last one ended with, which are those still in the cache.
func (g *gates) complete(state []float32, end int) {
	for gate := range end {
		if g.step%2 == 1 {
			gate = end - 1 - gate
		}
		g.recur(gate, g.gate(gate), state, g.gate(gate))
	}
}

// compute reports whether the round ends its step, and so has written the state after it.
func (g *gates) compute(before, after []float32) bool {
	f, h := g.functions[g.direction*len(g.functions)/g.Directions:], g.own(after)
	switch g.op {
	case "RNN":
		g.complete(before, 1)
		g.apply(f[0], h, g.gate(0))
	case "LSTM":
		input, output, forget, candidate, cell := g.gate(0), g.gate(1), g.gate(2), g.gate(3), g.own(g.cells.in(g.c.Scratch()))
		if g.complete(before, g.factors); g.units.size() == g.hidden {
			g.set.Map(f[0], input, input, g.rows, 3*g.hidden)
		} else {
			for i := range 3 {
				g.apply(f[0], g.gate(i), g.gate(i))
			}
		}
		g.apply(f[1], candidate, candidate)
		g.combine(isa.Mul, input, input, candidate)
		g.combine(isa.Mul, forget, forget, cell)
		g.combine(isa.Add, cell, input, forget)
		if g.CellLimit < isa.Unbounded.Max {
			g.apply(isa.Function{Kind: isa.Clamp, A: -g.CellLimit, B: g.CellLimit}, cell, cell)
		}
		g.apply(f[2], candidate, cell)
		g.combine(isa.Mul, h, output, candidate)
	default:
		update, reset, candidate, spare := g.gate(0), g.gate(1), g.gate(2), g.spare.in(g.c.Scratch())
		if g.round == 0 {
			g.complete(before, 2)
			g.apply(f[0], update, update)
			g.apply(f[0], reset, reset)
		}
		switch {
		case g.LinearBeforeReset:
			g.recur(2, g.own(spare), before, isa.Matrix{})
			g.combine(isa.Mul, reset, reset, g.own(spare))
			g.combine(isa.Add, candidate, candidate, reset)
		case g.round == 0:
			g.combine(isa.Mul, g.own(spare), reset, g.own(before))
			return false
		default:
			g.recur(2, candidate, spare, candidate)
		}
		g.apply(f[1], candidate, candidate)
		g.combine(isa.Sub, reset, g.own(before), candidate)
		g.combine(isa.Mul, reset, reset, update)
		g.combine(isa.Add, h, reset, candidate)
	}
	return true
}
