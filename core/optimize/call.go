package optimize

import (
	"errors"
	"fmt"
	"maps"
	"reflect"

	"github.com/plait-runtime/plait/core/graph"
)

// maxInlining is how deep calls may lie in the functions that are written out for other calls.
const maxInlining = 64

// errRecursing ends the part of a probe that needs the types which the probe is to find.
var errRecursing = errors.New("the types of the call are not known yet")

// callee is a recursive function, for all the calls that have the same input types and attributes.
type callee struct {
	function *graph.Function
	attrs    graph.Attrs
	inputs   []*graph.Value // with only their types; nil where absent
	origin   graph.Origin   // of the first call
	probed   bool           // a probe of it is under way
	awaits   int            // how many callees must be typed before another probe can succeed
	// body is nil until a probe has found the types of its outputs, and has only those until finish.
	body *graph.Body
}

// expandCall writes a function out, unless it is recursive.
func (x expander) expandCall(p *graph.Patch, n *graph.Node) ([]*graph.Value, error) {
	f := x.Callee(n.Origin.NodeDef)
	if len(n.Captures) > 0 {
		return nil, graph.Unsupportedf("it passes a function a graph that reads %q from outside", n.Captures[0])
	}
	if len(n.Inputs) > len(f.Def.Inputs) || len(n.Outputs) > len(f.Def.Outputs) {
		return nil, fmt.Errorf("it has %d inputs and %d outputs, and its function has %d and %d",
			len(n.Inputs), len(n.Outputs), len(f.Def.Inputs), len(f.Def.Outputs))
	}
	inputs := make([]*graph.Value, len(f.Def.Inputs))
	copy(inputs, n.Inputs)

	extent := x.extents()[f]
	if extent.nodes > graph.MaxNodes { // It would take seconds to spend the budget.
		return nil, errTooLarge
	}
	if extent.recursive {
		c := x.calleeOf(&callee{function: f, attrs: n.Attrs, inputs: typesOf(inputs), origin: n.Origin})
		if err := x.probe(c); err != nil {
			return nil, err
		}
		return p.AddControl(graph.OpCall, &graph.Control{Bodies: []*graph.Body{c.body}}, len(f.Def.Outputs), present(inputs)...), nil
	}

	// An output that the call leaves out may need an input that it leaves out.
	def, wanted := *f.Bind(n.Attrs), n.Origin.Outputs[:len(n.Outputs)]
	def.Outputs = nil
	for i, name := range wanted {
		if name == "" {
			i = len(wanted) - 1 // Nothing can read an output that has no name, so any other will do.
		}
		def.Outputs = append(def.Outputs, f.Def.Outputs[i])
	}
	for i, v := range inputs {
		if v != nil {
			inputs[i] = &graph.Value{Fact: v.Fact}
		}
	}
	g, err := x.linkFunction(&def, inputs)
	if err != nil {
		return nil, err
	}
	return x.inline(p, g, present(n.Inputs))
}

func (x expander) linkFunction(def *graph.Def, inputs []*graph.Value) (*graph.Graph, error) {
	if x.depth == maxInlining {
		return nil, graph.Unsupportedf("the model's functions call one another more than %d deep", maxInlining)
	}
	x.depth++
	return x.link(def, inputs, nil, present(inputs))
}

// calleeOf returns the callee that is like c, which is c if there was none.
func (j *job) calleeOf(c *callee) *callee {
	for _, known := range j.callees[c.function] {
		if reflect.DeepEqual(known.inputs, c.inputs) && maps.EqualFunc(known.attrs, c.attrs, reflect.DeepEqual) {
			return known
		}
	}
	j.callees[c.function] = append(j.callees[c.function], c)
	return c
}

func (x expander) linkCallee(c *callee) (*graph.Graph, error) {
	return x.linkFunction(c.function.Bind(c.attrs), typesOf(c.inputs))
}

// probe finds the types of a callee's outputs, by a rewrite whose graph is dropped. Where that comes
// to the same callee again, an If further out takes its types from its other branch.
//
// A probe that found no such If is not repeated until some other has succeeded, or else there would
// be one for each path of calls.
func (x expander) probe(c *callee) error {
	if c.body != nil {
		return nil
	}
	outermost := !x.probing
	if c.probed || !outermost && x.typed < c.awaits {
		return errRecursing
	}
	c.probed, x.probing = true, true
	g, err := x.linkCallee(c)
	c.probed = false
	if errors.Is(err, errRecursing) {
		if c.awaits = x.typed + 1; outermost {
			return fmt.Errorf("function %v calls itself, and no If gives it a way out", c.function.Name)
		}
	}
	if err != nil {
		return err
	}
	c.body = &graph.Body{Name: c.function.Name.String(), Graph: &graph.Graph{Outputs: typesOf(g.Outputs)}}
	x.pending = append(x.pending, c)
	x.typed++
	return nil
}

// finish gives a callee its body. It waits for the main graph to be done, so that no attempt that
// fails can leave a call to a body that is half made.
func (x expander) finish(c *callee) error {
	g, err := x.linkCallee(c)
	if err != nil {
		return c.origin.Blame(err)
	}
	for i, probed := range c.body.Outputs {
		if probed.Type != 0 && g.Outputs[i].Type != probed.Type {
			return c.origin.Blame(graph.Unsupportedf("output %d is %v where the recursion ends, and elsewhere only a run tells its type", i, probed.Type))
		}
	}
	c.body.Graph = g
	return nil
}
