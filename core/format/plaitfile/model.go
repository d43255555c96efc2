package plaitfile

import (
	"cmp"
	"maps"
	"slices"

	"github.com/plait-runtime/plait/core/format/internal/define"
	"github.com/plait-runtime/plait/core/format/internal/flat"
	"github.com/plait-runtime/plait/core/format/plaitfile/internal/fbs"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func (e *encoder) model(m *graph.Model) *fbs.ModelT {
	encoded := &fbs.ModelT{Producer: m.Producer, Metadata: encodeMetadata(m.Metadata), Main: e.graph(m.Main)}
	aliases := func(a graph.Alias) *fbs.AliasT { return &fbs.AliasT{Name: a.Name, Port: a.Port} }
	encoded.Entries = each(m.Entries, func(entry graph.Entry) *fbs.EntryT {
		return &fbs.EntryT{Name: entry.Name, Graph: e.graph(entry.Def), Inputs: each(entry.Inputs, aliases), Outputs: each(entry.Outputs, aliases)}
	})
	names := slices.SortedFunc(maps.Keys(m.Functions), func(a, b graph.FunctionName) int {
		return cmp.Or(cmp.Compare(a.Op, b.Op), cmp.Compare(a.Overload, b.Overload))
	})
	encoded.Functions = each(names, func(name graph.FunctionName) *fbs.FunctionT {
		f := m.Functions[name]
		return &fbs.FunctionT{Operator: string(name.Op), Overload: name.Overload, Graph: e.graph(f.Def), Defaults: e.attributes(f.Defaults)}
	})
	encoded.Graphs = e.graphs
	return encoded
}

func (d *decoder) model(encoded *fbs.Model) *graph.Model {
	d.addGraphs(encoded.GraphsLength(), encoded.Graphs)
	m := &graph.Model{Format: "plait", Producer: d.Text(encoded.Producer()), Main: pick(d, d.graphs, encoded.Main(), "graph").def}
	m.Metadata = d.metadata(encoded.Metadata(nil))
	m.Entries = list(d, encoded.EntriesLength(), encoded.Entries, d.entry)
	m.Functions = map[graph.FunctionName]*graph.Function{}
	for f := range flat.Tables(&d.Budget, encoded.FunctionsLength(), encoded.Functions) {
		name := graph.FunctionName{Op: graph.Op(d.Text(f.Operator())), Overload: d.Text(f.Overload())}
		if m.Functions[name] != nil {
			d.damaged("function %v is defined twice", name)
		}
		m.Functions[name] = &graph.Function{
			Name: name, Def: d.inner(f.Graph(), &nested{}), Defaults: d.attributes(f.DefaultsLength(), f.Defaults, &nested{}),
		}
	}
	return m
}

// entry leaves it to the engine to hold the aliases against the graph, as it does those of any format.
func (d *decoder) entry(encoded *fbs.Entry) graph.Entry {
	alias := func(a *fbs.Alias) graph.Alias { return graph.Alias{Name: d.Text(a.Name()), Port: d.Text(a.Port())} }
	return graph.Entry{
		Name: d.Text(encoded.Name()), Def: pick(d, d.graphs, encoded.Graph(), "graph").def,
		Inputs:  list(d, encoded.InputsLength(), encoded.Inputs, alias),
		Outputs: list(d, encoded.OutputsLength(), encoded.Outputs, alias),
	}
}

// graphTable holds the graphs that have been encoded. One that nodes share is there once.
type graphTable struct {
	graphs []*fbs.GraphT
	placed map[*graph.Def]int32
}

func (e *encoder) graph(def *graph.Def) int32 {
	if position, ok := e.placed[def]; ok {
		return position
	}
	encoded := &fbs.GraphT{Inputs: each(def.Inputs, encodePort), Outputs: each(def.Outputs, encodePort)}
	encoded.Nodes = each(def.Nodes, e.node)
	encoded.Constants = each(slices.Sorted(maps.Keys(def.Constants)), func(name string) *fbs.ConstantT {
		return &fbs.ConstantT{Name: name, Value: e.tensor(def.Constants[name])}
	})
	encoded.Variables = each(def.Variables, func(v graph.Variable) *fbs.VariableT { return &fbs.VariableT{Input: v.Input, Output: v.Output} })
	if e.placed == nil {
		e.placed = map[*graph.Def]int32{}
	}
	e.placed[def], e.graphs = int32(len(e.graphs)), append(e.graphs, encoded)
	return e.placed[def]
}

func (e *encoder) node(n graph.NodeDef) *fbs.NodeT {
	sound := e.fault == nil
	e.fail(checkFrozen(n.Op))
	encoded := &fbs.NodeT{
		Name: n.Name, Operator: string(n.Op), Version: int64(versionOf(&n)), Overload: n.Overload,
		Inputs: orNil(n.Inputs), Outputs: orNil(n.Outputs), Attributes: e.attributes(n.Attrs),
	}
	if sound && e.fault != nil {
		e.fault = graph.Origin{NodeDef: &n}.Blame(e.fault)
	}
	return encoded
}

// nested is a graph, with the extent that it would have if no graph were shared.
type nested struct {
	def          *graph.Def
	depth, nodes int
	used         bool
}

func (d *decoder) addGraphs(length int, at func(*fbs.Graph, int) bool) {
	for encoded := range flat.Tables(&d.Budget, length, at) {
		def := &graph.Def{Constants: map[string]*tensor.Tensor{}}
		g := nested{def: def, nodes: encoded.NodesLength()}
		for c := range flat.Tables(&d.Budget, encoded.ConstantsLength(), encoded.Constants) {
			d.Fail(define.Constant(def, d.Text(c.Name()), d.tensor(c.Value(nil))))
		}
		def.Inputs = list(d, encoded.InputsLength(), encoded.Inputs, d.port)
		def.Outputs = list(d, encoded.OutputsLength(), encoded.Outputs, d.port)
		def.Nodes = list(d, encoded.NodesLength(), encoded.Nodes, func(n *fbs.Node) graph.NodeDef { return d.node(n, &g) })
		def.Variables = list(d, encoded.VariablesLength(), encoded.Variables, func(v *fbs.Variable) graph.Variable {
			return graph.Variable{Input: d.Text(v.Input()), Output: d.Text(v.Output())}
		})
		d.graphs = append(d.graphs, g)
	}
}

func (d *decoder) node(n *fbs.Node, within *nested) graph.NodeDef {
	return graph.NodeDef{
		Name: d.Text(n.Name()), Op: graph.Op(d.Text(n.Operator())), Version: int(n.Version()), Overload: d.Text(n.Overload()),
		Inputs: d.Texts(n.InputsLength(), n.Inputs), Outputs: d.Texts(n.OutputsLength(), n.Outputs),
		Attrs: d.attributes(n.AttributesLength(), n.Attributes, within),
	}
}

// inner returns a graph for a place within another. Only earlier graphs can be reached, so there is
// no cycle. Each further use of one is charged, since those who walk the model walk it again.
func (d *decoder) inner(position int32, within *nested) *graph.Def {
	g := pick(d, d.graphs, position, "graph")
	if g.def == nil || g.used && !d.Spend(flat.ItemCost*(1+g.nodes)) {
		return &graph.Def{}
	}
	d.graphs[position].used = true
	if within.depth, within.nodes = max(within.depth, g.depth+1), within.nodes+g.nodes; within.depth > define.MaxDepth+1 {
		d.Fail(define.ErrTooDeep)
	}
	return g.def
}
