package split

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
)

// outline is a graph that is optimized but for its weights, with the way to it from the definition.
type outline struct {
	*graph.Graph
	values map[string]*graph.Value // of the inputs and the nodes
	kept   map[*graph.Node]bool
}

// outline returns the graph that gives some values from some inputs. The other inputs take their defaults.
func (m *model) outline(outputs []string, inputs []graph.Port, fact func(graph.Port) graph.Fact) (outline, error) {
	def, facts := *m.def, make([]graph.Fact, len(inputs))
	def.Outputs = nil
	for _, name := range outputs {
		def.Outputs = append(def.Outputs, graph.Port{Name: name})
	}
	for i, port := range inputs {
		facts[i] = fact(port)
	}
	g, err := graph.Link(&def, namesOf(inputs), facts)
	if err != nil {
		return outline{}, err
	}
	o := outline{g, map[string]*graph.Value{}, map[*graph.Node]bool{}}
	for i, port := range inputs {
		o.values[port.Name] = g.Inputs[i]
	}
	for _, n := range g.Nodes {
		for i, v := range n.Outputs {
			o.values[n.Origin.Outputs[i]] = v
		}
	}
	if err := m.Outline(g, m.memory); err != nil {
		return outline{}, err
	}
	for name, v := range o.values {
		o.values[name] = v.Latest()
	}
	for _, n := range g.Nodes {
		o.kept[n] = true
	}
	return o, nil
}

// attribute gives each node of an outline to the first node of the definition whose results need it.
// So a fusion goes to the last of the nodes that it stands for.
func (m *model) attribute(o outline, give func(owner *node, n *graph.Node)) {
	given := map[*graph.Node]bool{}
	for _, owner := range m.nodes {
		var queue []*graph.Value
		for _, name := range present(owner.Outputs) {
			queue = append(queue, o.values[name])
		}
		for ; len(queue) > 0; queue = queue[1:] {
			if v := beforeRounding(queue[0], o); v != nil && o.kept[v.Producer] && !given[v.Producer] {
				given[v.Producer], queue = true, append(queue, v.Producer.Inputs...)
				give(owner, v.Producer)
			}
		}
	}
}

// beforeRounding looks through a Cast that the outline has dropped, as it does between widened nodes.
func beforeRounding(v *graph.Value, o outline) *graph.Value {
	if n := v.From("Cast"); n != nil && !o.kept[n] {
		return n.Inputs[0].Latest()
	}
	return v
}

// survey finds what may be declared of each value, and which nodes must not be copied.
func (m *model) survey() (err error) {
	values := namesOf(m.def.Outputs)
	for _, n := range m.nodes {
		values = append(values, slices.DeleteFunc(slices.Clone(n.reads), func(name string) bool { return m.producers[name] == nil })...)
	}
	if m.tied, err = m.outline(values, Required(m.def), func(p graph.Port) graph.Fact { return p.Fact(true) }); err != nil {
		return err
	}
	// A run may replace a default, and give different sizes to axes of one name.
	fed := slices.DeleteFunc(slices.Clone(m.def.Inputs), func(p graph.Port) bool { return p.Type == 0 })
	if m.certain, err = m.outline(values, fed, func(p graph.Port) graph.Fact { return p.Fact(false) }); err != nil {
		// Some operator needs what only a usual run knows. Types, at least, are the same in all runs.
		m.certain = outline{values: map[string]*graph.Value{}}
		for name, v := range m.tied.values {
			m.certain.values[name] = &graph.Value{Fact: graph.Fact{Type: v.Type}}
		}
	}
	m.attribute(m.tied, func(owner *node, n *graph.Node) {
		owner.impure = owner.impure || m.impure(n, map[*graph.Body]bool{})
	})
	return nil
}

func (m *model) impure(n *graph.Node, seen map[*graph.Body]bool) bool {
	if n.Control == nil {
		return m.form(n) == ops.Random || m.form(n) == ops.Custom
	}
	return slices.ContainsFunc(n.Control.Bodies, func(body *graph.Body) bool {
		if seen[body] {
			return false
		}
		seen[body] = true
		return slices.ContainsFunc(body.Nodes, func(inner *graph.Node) bool { return m.impure(inner, seen) })
	})
}

func (m *model) form(n *graph.Node) ops.Form {
	if op := m.Ops[n.Op]; op != nil {
		return op.Form
	}
	return 0
}
