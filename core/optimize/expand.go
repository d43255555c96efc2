package optimize

import (
	"errors"
	"slices"
	"sync"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/expand"
	"github.com/plait-runtime/plait/core/graph"
)

// expander rewrites a graph, and the graphs that it runs. It replaces each node that has no kernel,
// which is control flow, a call or an operator of package expand, in the sweep that first reaches it.
//
// An inner graph is rewritten by a copy of the expander, which says where that graph lies.
type expander struct {
	*job
	depth   int // of the functions that are being linked
	doubts  doubts
	probing bool // the result is wanted only for its types
	widened bool // the graph has been widened
}

// job is what the graphs of one model share.
type job struct {
	Scope
	rules       []graph.Rule // for the nodes that need no expansion, and await no widening
	narrowRules []graph.Rule // for those that await it
	budget      int          // what is left of maxLinked
	gauge       device.Gauge
	extents     func() map[*graph.Function]extent
	callees     map[*graph.Function][]*callee
	typed       int       // how many callees have had their types found
	pending     []*callee // whose bodies are still to be linked
}

func newExpander(s Scope, rules ...graph.Rule) expander {
	return expander{job: &job{
		Scope: s, rules: rules, budget: maxLinked,
		extents: sync.OnceValue(s.extents), callees: map[*graph.Function][]*callee{},
	}}
}

func (x expander) run(g *graph.Graph) error {
	if err := x.rewrite(g); err != nil {
		return err
	}
	for ; len(x.pending) > 0; x.pending = x.pending[1:] {
		if err := x.finish(x.pending[0]); err != nil {
			return err
		}
	}
	return x.widen(g, map[*graph.Body]bool{})
}

func (x expander) rewrite(g *graph.Graph) error {
	return g.Rewrite(x.infer, slices.Concat(
		[]graph.Rule{x.expand, fixCastTarget},
		unless(x.awaitsWidening, x.rules),
		unless(func(n *graph.Node) bool { return !x.awaitsWidening(n) }, x.narrowRules),
	)...)
}

func (x expander) expands(n *graph.Node) bool {
	return n.Control == nil && (expand.Of(n) != nil || x.Ops[n.Op] == nil && (x.Knows(n.Op) || x.Callee(n.Origin.NodeDef) != nil))
}

func (x expander) infer(n *graph.Node) error {
	if err := x.gauge.Step(1); err != nil {
		return err
	}
	switch {
	case x.expands(n):
		return nil // Its expansion is inferred instead.
	case x.Ops.NeedsWidening(n):
		return x.Ops.InferNarrow(n)
	}
	return x.Ops.Infer(n)
}

func (x expander) expand(p *graph.Patch, n *graph.Node) []*graph.Value {
	var values []*graph.Value
	var err error
	switch {
	case !x.expands(n):
	case n.Op == "If":
		values, err = x.expandIf(p, n)
	case n.Op == "Loop":
		values, err = x.expandLoop(p, n)
	case n.Op == "Scan":
		values, err = x.expandScan(p, n)
	case n.Op == "SequenceMap":
		values, err = x.expandSequenceMap(p, n)
	case n.Op == expand.OpFlexAttention:
		values = x.expandFlex(p, n)
	case expand.Of(n) != nil:
		values = expand.Rule(p, n)
	default:
		values, err = x.expandCall(p, n)
	}
	p.Fail(err)
	return values
}

// link returns a rewritten graph of a definition, on the given values. Its Inputs are those that
// the caller lists.
func (x expander) link(def *graph.Def, declared []*graph.Value, captured map[string]*graph.Value, inputs []*graph.Value) (*graph.Graph, error) {
	if err := x.spend(len(def.Constants) + (len(def.Inputs)+len(def.Outputs))/valuesPerNode); err != nil {
		return nil, err
	}
	for n := range def.AllNodes() { // Linking looks through all of them for what they capture.
		if err := x.spend(weightOf(n)); err != nil {
			return nil, err
		}
	}
	g, err := graph.LinkBody(def, declared, captured)
	if err != nil {
		return nil, err
	}
	g.Inputs = inputs
	return g, x.rewrite(g)
}

// inline writes out a graph whose inputs stand for the given values.
func (x expander) inline(p *graph.Patch, g *graph.Graph, inputs []*graph.Value) ([]*graph.Value, error) {
	for _, n := range g.Nodes {
		if err := x.spend(1 + (len(n.Inputs)+len(n.Outputs))/valuesPerNode); err != nil {
			return nil, err
		}
	}
	return p.Inline(g, inputs...), nil
}

// doubts is a set of things that a body must not take for granted of its inputs.
type doubts uint8

const (
	doubtCarriedSizes doubts = 1 << iota
	doubtCarriedRanks
	doubtCarriedTypes
	doubtShapes // and elements, of every input
)

// attempt calls try until that raises no new doubt. A failure raises doubtShapes: a body that
// cannot take the shapes at hand may be one that never runs with them.
//
// The bodies within start with the doubts that this one has by then. So each level of nesting adds
// to the attempts, and does not multiply them.
func (x expander) attempt(try func(x expander) (doubts, error)) error {
	for {
		raised, err := try(x)
		if err != nil && !errors.Is(err, errRecursing) && x.budget >= 0 {
			raised = doubtShapes
		}
		if raised&^x.doubts == 0 {
			return err
		}
		x.doubts |= raised
	}
}

// parameter returns a body's input for a value of which the fact holds.
func (x expander) parameter(fact graph.Fact) *graph.Value {
	if x.doubts&doubtShapes != 0 {
		fact = graph.Fact{Type: fact.Type}
	}
	return &graph.Value{Fact: fact}
}

// arguments parts the inputs of a node into those that it names, and those that its graphs capture.
func arguments(n *graph.Node) (named, captured []*graph.Value) {
	split := len(n.Inputs) - len(n.Captures)
	return n.Inputs[:split:split], n.Inputs[split:]
}

// linkInner links a graph in the attributes of a node. Its inputs are the declared ones, and then one
// for each captured value that is present. A constant is read as such, and its input is idle.
func (x expander) linkInner(n *graph.Node, def *graph.Def, declared []*graph.Value) (*graph.Graph, error) {
	_, captured := arguments(n)
	inputs, byName := slices.Clone(declared), make(map[string]*graph.Value, len(captured))
	for i, v := range captured {
		if v != nil {
			v = x.parameter(v.Fact)
			inputs = append(inputs, v)
		}
		if v != nil && v.Const != nil {
			v = graph.Constant(v.Const)
		}
		byName[n.Captures[i]] = v
	}
	return x.link(def, declared, byName, inputs)
}

// capturedBy returns the values for the last inputs of a graph from linkInner. Rewrite drops those
// that no body reads, such as constants and those whose shape was enough.
func capturedBy(n *graph.Node) []*graph.Value {
	_, captured := arguments(n)
	return present(captured)
}

// present returns the values that are not absent.
func present(values []*graph.Value) []*graph.Value {
	return slices.DeleteFunc(slices.Clone(values), func(v *graph.Value) bool { return v == nil })
}
