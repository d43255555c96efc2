package plan

import (
	"maps"
	"slices"
	"time"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
)

// unplaced is the place of a node that no back end lowers or builds: control flow, a custom
// operator, or a node whose types only a run can tell. It runs on the host.
const unplaced = -1

// placement holds the place of each node of a graph.
type placement struct {
	options *Options
	of      map[*graph.Node]int
}

// placer plays a run through, by the back ends' estimates.
type placer struct {
	placement
	free     []time.Duration // when each place has done what it was given
	finished map[*graph.Node]time.Duration
	copied   map[located]bool      // the values that need no further transfer
	anywhere map[*graph.Value]bool // inputs that will lie wherever they are wanted
	wanted   map[*graph.Value]bool // outputs that must end on the host
	sizes    map[*graph.Value]bool // integers that follow from shapes alone
}

type located struct {
	value *graph.Value
	place int
}

// placeNodes gives each node the place where it finishes earliest, transfers counted.
func placeNodes(g *graph.Graph, o *Options, carried []Carry) placement {
	p := placer{
		placement: placement{o, make(map[*graph.Node]int, len(g.Nodes))},
		free:      make([]time.Duration, len(o.Places)),
		finished:  map[*graph.Node]time.Duration{}, copied: map[located]bool{},
		anywhere: map[*graph.Value]bool{}, wanted: map[*graph.Value]bool{}, sizes: map[*graph.Value]bool{},
	}
	for i, v := range g.Outputs {
		p.wanted[v] = p.wanted[v] || !slices.ContainsFunc(carried, func(c Carry) bool { return c.Output == i })
	}
	for _, c := range carried {
		p.anywhere[g.Inputs[c.Input]] = true
	}
	for _, n := range g.Nodes {
		op := o.Ops[n.Op]
		if n.Control != nil || op.Form == ops.Custom || n.Untyped() {
			p.of[n] = unplaced
		} else if len(o.Places) == 1 {
			p.of[n] = Host
		} else {
			p.place(n, op)
		}
	}
	return p.placement
}

func (p *placer) place(n *graph.Node, op *ops.Op) {
	traits := op.Traits()
	var moved []*graph.Value // the inputs that must lie where the node runs
	arithmetic := true
	for i, v := range n.Inputs {
		if v != nil && v.Const == nil && !slices.Contains(traits.Unread, i) {
			arithmetic = arithmetic && p.sizes[v]
			if !slices.Contains(traits.ShapeInputs, i) {
				moved = append(moved, v)
			}
		}
	}
	// Shape arithmetic stays on the host, where it runs once for each layout.
	arithmetic = arithmetic && (ops.Indices | ops.Bools).Has(n.Outputs[0].Type)
	encoded := slices.ContainsFunc(slices.Concat(n.Inputs, n.Outputs), func(v *graph.Value) bool { return v != nil && v.Type.Encoded() })

	best := Host
	switch {
	case traits.View:
		best = p.placeOf(n.Inputs[0])
	case !arithmetic && !traits.Allocates && !encoded:
		earliest := p.finish(n, moved, Host) + p.delivery(n, Host)
		for place := Host + 1; place < len(p.options.Places); place++ {
			if !p.options.Places[place].Supports(n) {
				continue
			}
			if finish := p.finish(n, moved, place) + p.delivery(n, place); finish < earliest {
				best, earliest = place, finish
			}
		}
	}
	p.of[n], p.finished[n] = best, p.finish(n, moved, best)
	p.free[best] = p.finished[n]
	for _, v := range moved {
		p.copied[located{v, best}] = true
	}
	for _, v := range n.Outputs {
		p.sizes[v] = arithmetic
	}
}

// finish returns when a node would be done at a place.
func (p *placer) finish(n *graph.Node, moved []*graph.Value, place int) time.Duration {
	start := p.free[place]
	for _, v := range moved {
		arrival := p.finished[v.Producer]
		if from := p.placeOf(v); from != place && !p.anywhere[v] && !p.copied[located{v, place}] {
			arrival += p.options.Places[from].Transfer(backend.Bytes(v)) + p.options.Places[place].Transfer(backend.Bytes(v))
		}
		start = max(start, arrival)
	}
	return start + p.options.Places[place].Cost(n)
}

// delivery returns how long the graph's outputs among a node's would then take to reach the host.
func (p *placer) delivery(n *graph.Node, place int) (total time.Duration) {
	for _, v := range n.Outputs {
		if p.wanted[v] {
			total += p.options.Places[place].Transfer(backend.Bytes(v))
		}
	}
	return total
}

// placeOf returns where a value is computed.
func (p placement) placeOf(v *graph.Value) int { return max(p.of[v.Producer], Host) }

// lower has each back end lower its own nodes.
func (p placement) lower(g *graph.Graph) error {
	for place, target := range p.options.Places {
		inside := func(n *graph.Node) bool { return p.of[n] == place }
		if !slices.ContainsFunc(g.Nodes, inside) {
			continue
		}
		lowered, err := g.Within(inside, target.Lower)
		if err != nil {
			return err
		}
		maps.DeleteFunc(p.of, func(_ *graph.Node, at int) bool { return at == place })
		for _, n := range lowered {
			p.of[n] = place
		}
	}
	return nil
}
