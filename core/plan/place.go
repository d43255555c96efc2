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
	inputs  map[*graph.Value]int // that lie on a device
}

// placer plays a run through, by the back ends' estimates.
type placer struct {
	placement
	free     []time.Duration // when each place has done what it was given
	finished map[*graph.Node]time.Duration
	copied   map[located]bool      // the values that need no further transfer
	anywhere map[*graph.Value]bool // inputs that will lie wherever they are wanted
	wanted   map[*graph.Value]int  // the place at which each output must end
	steering map[*graph.Value]bool // what shapes and control flow are worked out from
	prefers  bool                  // it heeds Place.Preferred
	sizes    map[*graph.Value]bool // integers that follow from shapes alone
}

type located struct {
	value *graph.Value
	place int
}

// placeNodes gives each node a place that is preferred, or else the one where it finishes earliest,
// transfers counted.
func placeNodes(g *graph.Graph, o *Options, ends Ends, prefers bool) placement {
	p := placer{
		placement: placement{o, make(map[*graph.Node]int, len(g.Nodes)), map[*graph.Value]int{}},
		free:      make([]time.Duration, len(o.Places)),
		finished:  map[*graph.Node]time.Duration{}, copied: map[located]bool{}, prefers: prefers,
		anywhere: map[*graph.Value]bool{}, wanted: map[*graph.Value]int{}, sizes: map[*graph.Value]bool{},
	}
	carried := make([]bool, len(g.Outputs))
	for _, c := range ends.Carried {
		p.anywhere[g.Inputs[c.Input]], carried[c.Output] = true, true
	}
	for i, v := range g.Outputs {
		if !carried[i] {
			p.wanted[v] = ends.Resident.Outputs[i]
		}
	}
	for i, place := range ends.Resident.Inputs {
		p.inputs[g.Inputs[i]] = place
	}
	if len(o.Places) > 1 {
		p.findSteering(g)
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

// findSteering marks the scalars and vectors that decide shapes and branches, and those that they
// come from. The host needs them, so on a device they would make it wait.
func (p *placer) findSteering(g *graph.Graph) {
	p.steering = map[*graph.Value]bool{}
	for _, n := range slices.Backward(g.Nodes) {
		for i, v := range n.Inputs {
			if v != nil && len(v.Shape) <= 1 &&
				(n.Control != nil || p.steering[n.Outputs[0]] || slices.Contains(p.options.Ops[n.Op].Traits().ShapeInputs, i)) {
				p.steering[v] = true
			}
		}
	}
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
	// Shape arithmetic stays on the host, where it runs once for each layout. Masks and positions that
	// grow with the input would be made and copied in every run.
	arithmetic = arithmetic && (ops.Indices | ops.Bools).Has(n.Outputs[0].Type) && (isSmall(n, op) || p.steering[n.Outputs[0]])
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
			if p.prefers && p.options.Places[place].Preferred && !p.steering[n.Outputs[0]] {
				best = place
				break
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
			arrival += p.transfer(v, from, place)
		}
		start = max(start, arrival)
	}
	return start + p.options.Places[place].Cost(n)
}

// delivery returns how long the graph's outputs among a node's would then take to be where they are wanted.
func (p *placer) delivery(n *graph.Node, place int) (total time.Duration) {
	for _, v := range n.Outputs {
		if to, wanted := p.wanted[v]; wanted && to != place {
			total += p.transfer(v, place, to)
		}
	}
	return total
}

func (p *placer) transfer(v *graph.Value, from, to int) time.Duration {
	return p.options.Places[from].Transfer(backend.Bytes(v)) + p.options.Places[to].Transfer(backend.Bytes(v))
}

// placeOf returns where a value is computed.
func (p placement) placeOf(v *graph.Value) int { return max(p.of[v.Producer], p.inputs[v], Host) }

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
		// Lowering may ask for sizes. They and their arithmetic belong to the host, like the model's own.
		sizes := map[*graph.Node]bool{}
		isData := func(v *graph.Value) bool { return v != nil && v.Const == nil && !sizes[v.Producer] }
		for _, n := range lowered {
			op := p.options.Ops[n.Op]
			p.of[n] = place
			if op != nil && (op.Form == ops.Measure || ops.Indices.Has(n.Outputs[0].Type) && !slices.ContainsFunc(n.Inputs, isData)) {
				p.of[n], sizes[n] = Host, true
			}
		}
	}
	return nil
}
