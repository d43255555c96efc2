package engine

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/executor"
)

// variant is all that a plan is built for, beside the model.
type variant struct {
	inputs  []int // those that are fed, in order; the others take their defaults
	outputs []string
	ends    plan.Ends // by positions in those two lists
	untied  bool      // sizes of the same name may differ
}

func (v *variant) equal(w *variant) bool {
	return v.untied == w.untied && slices.Equal(v.inputs, w.inputs) && slices.Equal(v.outputs, w.outputs) &&
		slices.Equal(v.ends.Carried, w.ends.Carried) &&
		maps.Equal(v.ends.Resident.Inputs, w.ends.Resident.Inputs) && maps.Equal(v.ends.Resident.Outputs, w.ends.Resident.Outputs)
}

// maxVariants bounds the plans that are kept beside the usual one. They all share their weights.
const maxVariants = 16

// nodeBytes is about what optimizing a node takes of Go's heap, and planning it again.
const nodeBytes = 2 << 10

type planCache struct {
	// These two are fixed once the session is open.
	usual        *executor.Executor
	usualVariant variant

	building sync.Mutex // so that runs that have their plan do not wait for one that is being built
	mu       sync.Mutex
	others   []planned // the last used first
}

type planned struct {
	variant
	*executor.Executor
}

func (c *planCache) find(v *variant) *executor.Executor {
	if v.equal(&c.usualVariant) {
		return c.usual
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, p := range c.others {
		if p.equal(v) {
			copy(c.others[1:], c.others[:i])
			c.others[0] = p
			return p.Executor
		}
	}
	return nil
}

func (c *planCache) add(p planned) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.others = slices.Insert(c.others, 0, p); len(c.others) > maxVariants {
		c.others[maxVariants].Close()
		c.others = slices.Delete(c.others, maxVariants, maxVariants+1)
	}
}

func (c *planCache) each(do func(*executor.Executor)) {
	do(c.usual)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.others {
		do(p.Executor)
	}
}

// executorFor returns the executor of a variant, which it plans if it is new.
func (s *Session) executorFor(v *variant) (*executor.Executor, error) {
	if e := s.plans.find(v); e != nil {
		return e, nil
	}
	s.plans.building.Lock()
	defer s.plans.building.Unlock()
	if e := s.plans.find(v); e != nil {
		return e, nil
	}
	if err := s.source.checkUnchanged(); err != nil {
		return nil, err
	}
	kept := *v
	kept.outputs, kept.ends.Carried = slices.Clone(v.outputs), slices.Clone(v.ends.Carried) // They are the caller's.
	e, _, err := s.build(kept)
	if err == nil {
		s.plans.add(planned{kept, e})
	}
	return e, err
}

// build takes the model to an executor, and says what is known of the outputs.
func (s *Session) build(v variant) (e *executor.Executor, results []graph.Fact, err error) {
	from := func(g *graph.Graph) (err error) {
		e, results, err = s.plan(g, &v)
		return err
	}
	// A file's own graph is only a cache: whatever goes wrong with it, the definition is still there.
	_ = Guard(func() error {
		g, err := s.restored(&v)
		if g == nil {
			return err
		}
		return from(g)
	})
	if e != nil {
		s.restores.Add(1)
	} else {
		err = Guard(func() error { return s.optimized(&v, s.declared(&v), from) })
	}
	// A file that was written to meanwhile may have given any bytes, or none.
	if err := cmp.Or(s.source.checkUnchanged(), err); err != nil {
		return nil, nil, err
	}
	return e, results, nil
}

func (s *Session) plan(g *graph.Graph, v *variant) (_ *executor.Executor, results []graph.Fact, err error) {
	for i, output := range g.Outputs {
		if output.Type != 0 && !output.Type.Supported() {
			return nil, nil, graph.Unsupportedf("output %q: its type %v is not supported", v.outputs[i], output.Type)
		}
		if v.ends.Resident.Outputs[i] != plan.Host && (output.Type == 0 || output.Type.Encoded()) {
			return nil, nil, Errorf(InvalidArgument, "output %q cannot lie on a device: it is not sure to be a tensor of numbers", v.outputs[i])
		}
		results = append(results, graph.Fact{Type: output.Type, Ranked: output.Ranked, Shape: output.Shape})
	}
	if err := device.Probe(nodeBytes * len(g.Nodes)); err != nil {
		return nil, nil, err
	}
	planning := s.planning
	planning.Ends = v.ends
	p, err := plan.Build(g, planning)
	if err != nil {
		return nil, nil, err
	}
	return executor.New(p, s.running), results, nil
}

// declared returns what a variant's plan may take for granted of its inputs.
func (s *Session) declared(v *variant) []graph.Fact {
	facts := make([]graph.Fact, len(v.inputs))
	for i, position := range v.inputs {
		// The ties that a run checks are those among the inputs that have no default.
		facts[i] = s.ports.inputs[position].Fact(!v.untied && s.ports.defaultOf(position) == nil)
	}
	return facts
}

// link returns the graph of a variant, from the session's definition or a copy of it.
func (s *Session) link(def graph.Def, v *variant, facts []graph.Fact) (*graph.Graph, error) {
	if err := device.Probe(nodeBytes * len(def.Nodes)); err != nil {
		return nil, err
	}
	def.Outputs = nil
	for _, name := range v.outputs {
		def.Outputs = append(def.Outputs, graph.Port{Name: name})
	}
	return graph.Link(&def, s.inputNames(v), facts)
}

// inputNames returns the graph's own names for the inputs of a variant.
func (s *Session) inputNames(v *variant) (names []string) {
	for _, position := range v.inputs {
		names = append(names, s.ports.def.Inputs[position].Name)
	}
	return names
}

// optimize returns the optimized graph of a variant, whose constants may lie in folded.
func (s *Session) optimize(v *variant, facts []graph.Fact, folded *device.Region) (*graph.Graph, error) {
	defer s.source.files.EvictAll()
	g, err := s.link(*s.ports.def, v, facts)
	if err != nil {
		return nil, err
	}
	return g, s.optimizing.Run(g, folded)
}

// optimized gives the optimized graph of a variant to a function, which must keep none of its data.
func (s *Session) optimized(v *variant, facts []graph.Fact, use func(g *graph.Graph) error) error {
	var folded device.Region
	defer folded.Free()
	g, err := s.optimize(v, facts, &folded)
	if err != nil {
		return err
	}
	defer s.source.files.EvictAll()
	return use(g)
}

// explain returns why shapes do not suit the model, in the model's terms. A plan's own error may
// speak of a layout that a back end chose, so the portable graph is asked first.
func (s *Session) explain(v *variant, inputs []*tensor.Tensor, fault error) error {
	if s.source.checkUnchanged() != nil {
		return fault
	}
	facts := make([]graph.Fact, len(inputs))
	for i, t := range inputs {
		facts[i] = graph.Fact{Type: t.Type, Ranked: true, Shape: graph.ShapeOf(t.Shape)}
	}
	return s.optimized(v, facts, func(*graph.Graph) error { return fault })
}

// Plan returns the usual plan, and its main function's layout for these shapes of Inputs.
func (s *Session) Plan(shapes []tensor.Shape) (p *plan.Plan, layout *plan.Layout, err error) {
	err = s.use(func() error {
		inputs, all := make([]*tensor.Tensor, len(shapes)), make([]*tensor.Tensor, len(s.ports.inputs))
		if len(shapes) != len(s.ports.required) {
			return Errorf(InvalidArgument, "got %s, but the model has %s", count(len(shapes), "shape"), names(s.Inputs()))
		}
		for i, port := range s.Inputs() {
			if inputs[i] = (&tensor.Tensor{Type: port.Type}); !port.Type.IsContainer() {
				inputs[i].Shape = shapes[i]
			}
			if err := checkForm(&port, inputs[i]); err != nil {
				return Errorf(InvalidArgument, "input %q: %w", port.Name, err)
			}
			all[s.ports.required[i]] = inputs[i]
		}
		v := s.plans.usualVariant
		v.untied = s.ports.checkTies(all) != nil
		e, err := s.executorFor(&v)
		if err != nil {
			return err
		}
		p = e.Plan()
		if layout, err = p.Main().Layout(plan.Signature(nil, inputs), inputs); err != nil {
			return s.explain(&v, inputs, err)
		}
		if err := plan.Verify(layout.Function, layout); err != nil {
			return Errorf(Internal, "the plan is wrong: %w", err)
		}
		return nil
	})
	return p, layout, withCode(err, RunFailed)
}
