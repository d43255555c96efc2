package engine

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/optimize"
	"github.com/plait-runtime/plait/core/tensor"
)

// site is a value of the file, in any of its graphs, that a verification can watch.
type site struct {
	name    string
	node    *graph.NodeDef // that computes it, or runs the graph that takes it
	sources []*site        // that it is computed from
	tap     *graph.NodeDef // that stands between it and its readers
	halves  tensor.Type    // its type, if that is float16 or bfloat16
	records []record       // of the plain run
}

func (s *site) String() string {
	if s.node == nil {
		return fmt.Sprintf("output %q", s.name)
	}
	return graph.Origin{NodeDef: s.node}.String()
}

// opTap hands its input to a verification, and gives what that returns. No rewrite sees through it.
const opTap graph.Op = "plait.Tap"

// beforeTap ends the name of what a tap reads. What it gives has the name that the file has.
const beforeTap = " before its tap"

// setTapped chooses between a tap and an Identity, which is gone before any rule meets its readers.
func (s *site) setTapped(tapped bool) {
	if s.tap.Op, s.tap.Attrs = "Identity", nil; tapped {
		s.tap.Op, s.tap.Attrs = opTap, graph.Attrs{"site": s}
	}
}

// visitor is what a run does at each tap.
type visitor func(at *site, value *tensor.Tensor) (*tensor.Tensor, error)

// operator defines opTap. It takes halves only when widened, and so rounds none that the model would not.
func (visit visitor) operator() ops.Op {
	return ops.Op{
		Name: opTap, Form: ops.Custom, Inputs: []ops.Input{{Name: "value", Types: ops.Values &^ ops.Halves}},
		Build: func(n *ops.Node) ops.Operator {
			at := graph.ReadAttr[*site](n.AttrReader, "site", "a site", nil)
			if ops.Halves.Has(n.Inputs[0]) { // Inference meets the node before widening does.
				at.halves = n.Inputs[0]
			}
			return ops.Operator{
				Types: n.Inputs,
				Shape: func(in []*graph.Fact) ([]graph.Shape, error) { return []graph.Shape{in[0].Shape}, nil },
				Run: func(c *kernel.Context) error {
					value, err := visit(at, c.Inputs[0])
					if err != nil {
						return err
					}
					return c.Copy(0, value)
				},
			}
		},
	}
}

// tapper copies a model, with a tap on each value but those that follow from constants and sizes
// alone. Those must stay known at load, or weights would not be packed nor patterns matched.
type tapper struct {
	optimize.Scope
	tapped  *graph.Model
	calling []*graph.Function
}

// sites holds the values that a graph may read. One that is known at load has a nil site.
type sites map[string]*site

// tapModel returns the copy, and a site without a tap for each of the named outputs.
func tapModel(scope optimize.Scope, fed, outputs []string) (*graph.Model, []*site) {
	t := tapper{Scope: scope, tapped: &graph.Model{Functions: map[graph.FunctionName]*graph.Function{}}}
	maps.Copy(t.tapped.Functions, scope.Model.Functions)
	main, values := scope.Model.Main, sites{}
	for _, name := range fed {
		values[name] = &site{name: name}
	}
	t.tapped.Main = t.graph(main, values, nil)
	ends := make([]*site, len(outputs))
	for i, name := range outputs {
		ends[i] = &site{name: name}
		if own := values[name]; own != nil {
			ends[i].node, ends[i].sources = own.node, append(slices.Clone(own.sources), own)
		} else if at := slices.IndexFunc(main.Nodes, func(n graph.NodeDef) bool { return slices.Contains(n.Outputs, name) }); at >= 0 {
			ends[i].node = &main.Nodes[at]
		}
	}
	return t.tapped, ends
}

// graph copies a definition, and adds its values to those around it. The inputs have the given sites.
func (t tapper) graph(def *graph.Def, values sites, inputs []*site) *graph.Def {
	copied := &graph.Def{Inputs: slices.Clone(def.Inputs), Outputs: def.Outputs, Constants: def.Constants}
	var tapped []*site // by the positions of the nodes
	tap := func(name *string) {
		if at := values[*name]; at != nil {
			*name += beforeTap
			copied.Nodes = append(copied.Nodes, graph.NodeDef{Version: graph.Newest, Inputs: []string{*name}, Outputs: []string{at.name}})
			tapped = append(tapped, at)
		}
	}
	for i, at := range inputs {
		values[def.Inputs[i].Name] = at
		tap(&copied.Inputs[i].Name)
	}
	t.findSites(def, values)
	for i := range def.Nodes {
		n := def.Nodes[i]
		sources := t.enter(&n, &def.Nodes[i], values)
		n.Outputs = slices.Clone(n.Outputs)
		position := len(copied.Nodes)
		copied.Nodes, tapped = append(copied.Nodes, n), append(tapped, nil)
		for j, name := range n.Outputs {
			if at := values[name]; at != nil {
				at.sources = sources
			}
			tap(&copied.Nodes[position].Outputs[j])
		}
	}
	for i, at := range tapped {
		if at != nil {
			at.tap = &copied.Nodes[i]
			at.setTapped(true)
		}
	}
	return copied
}

// findSites gives a site to each output that depends on a run. The nodes may stand in any order.
func (t tapper) findSites(def *graph.Def, values sites) {
	for _, n := range def.Nodes {
		for _, name := range n.Outputs {
			delete(values, name) // It hides any of that name in the graphs around.
		}
	}
	varies := make([]bool, len(def.Nodes))
	for found := true; found; {
		found = false
		for i := range def.Nodes {
			n := &def.Nodes[i]
			if op := t.Ops[n.Op]; varies[i] || op != nil && op.Form == ops.Measure {
				continue
			}
			if len(values.among(n.Inputs)) == 0 && len(graphsOf(n)) == 0 && t.Callee(n) == nil && !draws(n) {
				continue
			}
			varies[i], found = true, true
			for _, name := range n.Outputs {
				if name != "" {
					values[name] = &site{name: name, node: n}
				}
			}
		}
	}
}

// maxCopies bounds the functions with taps. A few that each call the next twice make any number of calls.
const maxCopies = 1 << 14

// enter has the copy of a node run copies of its graphs or of its function, and returns what its
// outputs are computed from. Each call gets a function of its own, unless it recurses.
func (t tapper) enter(n, original *graph.NodeDef, values sites) (sources []*site) {
	arguments := values.among(n.Inputs)
	sources = slices.Clone(arguments)
	body := func(def *graph.Def, inner sites, varies func(i int) bool) *graph.Def {
		inputs := make([]*site, len(def.Inputs))
		for i, port := range def.Inputs {
			if varies(i) {
				inputs[i] = &site{name: port.Name, node: original}
			}
		}
		copied := t.graph(def, inner, inputs)
		var results []*site
		for _, port := range def.Outputs {
			results = append(results, inner.among([]string{port.Name})...)
		}
		for _, at := range inputs {
			if at != nil {
				at.sources = slices.Concat(arguments, results) // A loop's body takes what it gave.
			}
		}
		sources = append(sources, results...)
		return copied
	}
	if f := t.Callee(n); f != nil && !slices.Contains(t.calling, f) && len(t.tapped.Functions) < maxCopies {
		t.calling = append(slices.Clip(t.calling), f)
		varies := func(i int) bool { return i < len(n.Inputs) && values[n.Inputs[i]] != nil }
		own := &graph.Function{Name: f.Name, Def: body(f.Bind(n.Attrs), sites{}, varies)}
		n.Overload += fmt.Sprintf(" copy %d", len(t.tapped.Functions))
		t.tapped.Functions[graph.FunctionName{Op: n.Op, Overload: n.Overload}] = own
		return sources
	}
	for _, name := range graphsOf(n) {
		n.Attrs = n.Attrs.With(name, body(n.Attrs[name].(*graph.Def), maps.Clone(values), func(int) bool { return true }))
	}
	return sources
}

func (values sites) among(names []string) (found []*site) {
	for _, name := range names {
		if at := values[name]; at != nil {
			found = append(found, at)
		}
	}
	return found
}

// graphsOf names the attributes that are graphs.
func graphsOf(n *graph.NodeDef) (names []string) {
	for name, attr := range n.Attrs {
		if _, ok := attr.(*graph.Def); ok {
			names = append(names, name)
		}
	}
	return names
}

// draws reports whether a node may give other results in each run.
func draws(n *graph.NodeDef) bool {
	op := ops.Portable[n.Op]
	return op != nil && op.Form == ops.Random || n.Op == "Bernoulli" ||
		n.Op == "Dropout" && (len(n.Inputs) > 2 || n.Version < 7 && !n.Attrs.Reader().Bool("is_test", false))
}

// The operators that round to codes are named for it, in the standard and in ONNX Runtime.
var (
	quantizing         = regexp.MustCompile(`(^|\.)(QuantizeLinear|QLinear\w+|QGemm|DynamicQuantize\w+)$`)
	quantizingItsInput = regexp.MustCompile(`(^|\.)DynamicQuantize\w+$`)
)
