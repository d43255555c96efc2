package split

import (
	"maps"
	"slices"
	"time"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// What is assumed where neither the model nor the caller tells.
const (
	usualBatch = 1 // the first axis of an input
	usualSize  = 128
	usualTrips = 16
)

// estimate finds the cost of each node, and the values that lie within fusions.
func (m *model) estimate(o Options) (err error) {
	if err := m.checkSizes(o.Sizes); err != nil {
		return err
	}
	// Sizes may depend on one another, as a mask's does on a cache's, so the usual ones may not fit.
	for _, assume := range []bool{true, false} {
		if m.typical, err = m.outline(namesOf(m.def.Outputs), Required(m.def), m.sized(o.Sizes, assume)); err == nil {
			break
		}
	}
	if err != nil {
		return refuse("the sizes to balance for do not suit it: %w", err)
	}
	e := estimator{m, o.Cost, map[*graph.Node]float64{}, map[*graph.Value]bool{}, map[*graph.Body]float64{}}
	e.graph(m.typical.Graph)
	m.attribute(m.typical, func(owner *node, n *graph.Node) { owner.cost += e.costs[n] })
	m.fused = map[string]bool{}
	for name, v := range m.typical.values {
		v = beforeRounding(v, m.typical)
		m.fused[name] = v.Producer != nil && !m.typical.kept[v.Producer] || e.passed[v]
	}
	return nil
}

func (m *model) checkSizes(sizes map[string]int) error {
	var free []string
	for _, port := range m.def.Inputs {
		for _, axis := range port.Axes {
			if axis.Size == graph.Free && axis.Name != "" && !slices.Contains(free, axis.Name) {
				free = append(free, axis.Name)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sizes)) {
		switch {
		case free == nil:
			return refuse("it has no size %q: its inputs name no free sizes", name)
		case !slices.Contains(free, name):
			return refuse("it has no size %q: the free sizes of its inputs are %s", name, tensor.List(free))
		case sizes[name] < 0:
			return refuse("size %q is %d, expected 0 or more", name, sizes[name])
		}
	}
	return nil
}

// sized returns the facts of the inputs at the given sizes. The other free ones are assumed, or left free.
func (m *model) sized(given map[string]int, assume bool) func(graph.Port) graph.Fact {
	sizes := map[string]int{}
	maps.Copy(sizes, given)
	return func(port graph.Port) graph.Fact {
		port.Axes = slices.Clone(port.Axes)
		for i, axis := range port.Axes {
			size, known := sizes[axis.Name]
			if axis.Size != graph.Free || !known && !assume {
				continue
			}
			if !known {
				if size = usualSize; i == 0 {
					size = usualBatch
				}
			}
			if port.Axes[i].Size = size; axis.Name != "" {
				sizes[axis.Name] = size
			}
		}
		return port.Fact(true)
	}
}

// bytes estimates the size of an input or of a node's output.
func (m *model) bytes(name string) int {
	const most = 1 << 40 // so that no sum overflows
	if v := m.typical.values[name]; v != nil {
		return int(min(backend.Bytes(v), most))
	}
	return len(m.def.Constants[name].Data)
}

// estimator prices portable graphs as a back end will run them.
type estimator struct {
	*model
	cost   func(*graph.Node) time.Duration
	costs  map[*graph.Node]float64
	passed map[*graph.Value]bool // from a product to the elementwise steps that it takes in
	bodies map[*graph.Body]float64
}

func (e estimator) graph(g *graph.Graph) (total float64) {
	folded, finishing := map[*graph.Value]bool{nil: true}, map[*graph.Value]bool{}
	varies := func(v *graph.Value) bool { return !folded[v] && v.Const == nil }
	for _, n := range g.Nodes {
		product := slices.IndexFunc(n.Inputs, func(v *graph.Value) bool { return finishing[v] && v.UsedOnce() })
		switch {
		case n.Control != nil:
			e.costs[n] = e.control(n)
		case !slices.ContainsFunc(n.Inputs, varies) && !e.impure(n, nil):
			for _, v := range n.Outputs {
				folded[v] = true
			}
		case product >= 0 && e.form(n) == ops.Elementwise:
			e.passed[n.Inputs[product]], finishing[n.Outputs[0]] = true, true
		default:
			e.costs[n] = float64(e.cost(n))
			finishing[n.Outputs[0]] = backend.Estimate(n, n.Op).Products > 0
		}
		total += e.costs[n]
	}
	return total
}

// control returns the cost of the dearer branch, of all iterations, or of one level of a recursion.
func (e estimator) control(n *graph.Node) (cost float64) {
	for _, body := range n.Control.Bodies {
		if _, seen := e.bodies[body]; !seen {
			e.bodies[body] = 0
			e.bodies[body] = e.graph(body.Graph)
		}
		cost = max(cost, e.bodies[body])
	}
	if n.Op == graph.OpLoop {
		cost *= trips(n)
	}
	return min(cost, float64(time.Hour))
}

func trips(loop *graph.Node) float64 {
	if most := loop.Input(graph.LoopTrips); most != nil {
		// Exporters write a loop that only its condition ends with the largest count that there is.
		if count, known := most.Scalar(); known && (!loop.Control.Stops || count < 1<<20) {
			return max(count, 0)
		}
	}
	if loop.Control.Sliced > 0 {
		if sliced := loop.Inputs[graph.LoopCarried+loop.Control.Carried]; len(sliced.Shape) > 0 {
			return backend.Count(sliced.Shape[:1])
		}
	}
	return usualTrips
}
