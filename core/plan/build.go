package plan

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/weights"
)

// Options is what a plan is built for.
type Options struct {
	// Places holds the host, and then each device.
	Places []Place
	// Ops holds the portable operators, and any custom ones.
	Ops   ops.Registry
	Store *weights.Store
	// Seats is the most workers that one launch can have.
	Seats int
	Ends
}

// Ends says which inputs and outputs of a function do not lie on the host. A body has none.
type Ends struct {
	// Carried pairs outputs with the inputs that they are in the next run. Both lie wherever the
	// output is computed.
	Carried []Carry
	// Resident has, by position, the place of those that the caller keeps on a device.
	Resident struct{ Inputs, Outputs map[int]int }
}

// Place is somewhere that nodes run.
type Place struct {
	backend.Backend
	// Lanes is how many of its segments may be under way at once. More lanes need more memory.
	Lanes int
	// Budget is the most bytes that an arena may have there, or 0 for any number.
	Budget int
	// Preferred says that the main function runs here all that it can, and not only what finishes
	// sooner so. Estimates for sizes that are not yet known would leave parts of a large model behind.
	Preferred bool
}

// Carry is an output and an input, by their positions.
type Carry struct{ Output, Input int }

// Build plans an optimized graph, which it changes. The plan's constants all lie in the store.
func Build(g *graph.Graph, o Options) (*Plan, error) {
	p := &planner{Plan: &Plan{}, options: &o, functions: map[*graph.Body]*Function{}}
	for _, place := range o.Places {
		p.Devices = append(p.Devices, place.Device())
	}
	p.function(&graph.Body{Name: "main", Graph: g})
	// Planning a function finds the bodies that it runs, and adds them to the list.
	for index, ends := 0, o.Ends; index < len(p.bodies); index, ends = index+1, (Ends{}) {
		if err := p.plan(p.Functions[index], p.bodies[index].Graph, ends); err != nil {
			return nil, err
		}
	}
	return p.Plan, nil
}

type planner struct {
	*Plan
	options   *Options
	bodies    []*graph.Body // of the functions
	functions map[*graph.Body]*Function
}

// function returns the function of a body, which may be yet to be planned.
func (p *planner) function(body *graph.Body) *Function {
	if p.functions[body] == nil {
		p.functions[body] = &Function{Name: body.Name, Index: len(p.Functions), options: p.options}
		p.Functions, p.bodies = append(p.Functions, p.functions[body]), append(p.bodies, body)
	}
	return p.functions[body]
}

// plan is the passes, in order.
func (p *planner) plan(f *Function, g *graph.Graph, ends Ends) error {
	places := placeNodes(g, p.options, ends, f == p.Main())
	if err := places.lower(g); err != nil {
		return err
	}
	if err := p.buildNodes(f, g, places, ends); err != nil {
		return err
	}
	f.classify()
	if err := f.prepareStatic(); err != nil {
		return err
	}
	f.deliverOutputs()
	f.gatherRegions()
	f.gatherCheapBranches()
	// A layout can weigh only its own arena against a budget. Where other memory will share that, the
	// arena is made as small as order can make it.
	shares := f != p.Main() || len(ends.Carried) > 0 || slices.ContainsFunc(f.Nodes, func(n *Node) bool { return n.Timing == Late })
	f.schedule(func(place int) int {
		if shares && p.options.Places[place].Budget > 0 {
			return 1
		}
		return p.options.Places[place].Lanes
	})
	if err := Verify(f, nil); err != nil {
		panic(fmt.Sprintf("the plan of %s is wrong: %v", f.Name, err))
	}
	return nil
}
