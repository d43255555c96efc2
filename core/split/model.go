package split

import (
	"slices"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/format/plaitfile"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/optimize"
	"github.com/plait-runtime/plait/core/tensor"
)

// model is a definition, with what has been learnt of it. Values go by their names.
type model struct {
	optimize.Scope
	def    *graph.Def
	memory *device.Region // of what the outlines fold

	nodes     []*node // that an output needs, each after those that it reads
	producers map[string]*node
	inputs    map[string]graph.Port
	outputs   map[string]graph.Port

	certain outline         // holds in every run
	tied    outline         // holds where sizes of the same name are equal, and no default is replaced
	typical outline         // for the sizes that the parts are balanced for
	fused   map[string]bool // the values that a whole model never writes to memory
}

// node is a node of the main graph, with all that its own graphs and its function hold.
type node struct {
	*graph.NodeDef
	reads  []string // its inputs, and what its graphs capture
	role   role
	cost   float64 // in nanoseconds
	impure bool    // two copies of it may give different results
}

func (n *node) String() string { return graph.Origin{NodeDef: n.NodeDef}.String() }

func (m *model) read() error {
	m.inputs, m.outputs, m.producers = byName(m.def.Inputs), byName(m.def.Outputs), map[string]*node{}
	g, err := graph.Link(m.def, namesOf(m.def.Inputs), make([]graph.Fact, len(m.def.Inputs)))
	if err != nil {
		return err
	}
	for _, linked := range g.Nodes {
		n := &node{NodeDef: linked.Origin.NodeDef, reads: present(slices.Concat(linked.Origin.Inputs, linked.Captures))}
		m.nodes = append(m.nodes, n)
		for _, name := range present(n.Outputs) {
			m.producers[name] = n
		}
	}
	m.prune()
	return nil
}

// prune drops the nodes that no output needs.
func (m *model) prune() {
	needed := map[*node]bool{}
	m.walk(namesOf(m.def.Outputs), func(n *node) bool {
		needed[n] = true
		return true
	})
	m.nodes = slices.DeleteFunc(m.nodes, func(n *node) bool { return !needed[n] })
}

// walk meets once each node that some values depend on, and goes on behind those that enter accepts.
func (m *model) walk(values []string, enter func(n *node) bool) {
	seen := map[*node]bool{nil: true}
	for queue := slices.Clone(values); len(queue) > 0; queue = queue[1:] {
		if n := m.producers[queue[0]]; !seen[n] {
			if seen[n] = true; enter(n) {
				queue = append(queue, n.reads...)
			}
		}
	}
}

// weights has the sizes of constants by where they lie, since several names may share their bytes.
type weights map[plaitfile.Span]int

func (w weights) add(t *tensor.Tensor) {
	if t != nil {
		w[plaitfile.SpanOf(t.Data)] = len(t.Data)
	}
}

// weightsOf returns the constants that a node reads or holds, at any depth.
func (m *model) weightsOf(n *node) weights {
	w := weights{}
	for _, name := range n.reads {
		w.add(m.def.Constants[name])
	}
	m.within(n.NodeDef, w.add, map[graph.FunctionName]*graph.Function{})
	return w
}

// within meets the tensors that a node holds, and adds the functions that it calls, at any depth.
func (m *model) within(n *graph.NodeDef, meet func(*tensor.Tensor), called map[graph.FunctionName]*graph.Function) {
	var attributes func(graph.Attrs)
	definition := func(def *graph.Def) {
		for _, t := range def.Constants {
			meet(t)
		}
		for i := range def.Nodes {
			m.within(&def.Nodes[i], meet, called)
		}
	}
	attributes = func(attrs graph.Attrs) {
		for _, value := range attrs {
			switch value := value.(type) {
			case *tensor.Tensor:
				meet(value)
			case *graph.Def:
				definition(value)
			}
		}
	}
	attributes(n.Attrs)
	if f := m.Callee(n); f != nil && called[f.Name] == nil {
		called[f.Name] = f
		attributes(f.Defaults)
		definition(f.Def)
	}
}

// Required returns the inputs of a graph that have no default.
func Required(def *graph.Def) []graph.Port {
	return slices.DeleteFunc(slices.Clone(def.Inputs), func(p graph.Port) bool { return def.Constants[p.Name] != nil })
}

func present(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" })
}

func namesOf(ports []graph.Port) []string {
	names := make([]string, len(ports))
	for i, port := range ports {
		names[i] = port.Name
	}
	return names
}

func byName(ports []graph.Port) map[string]graph.Port {
	named := make(map[string]graph.Port, len(ports))
	for _, port := range slices.Backward(ports) {
		named[port.Name] = port
	}
	return named
}
