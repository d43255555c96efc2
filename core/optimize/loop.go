package optimize

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// loop is a Loop or a Scan, in the terms of OpLoop.
type loop struct {
	node             *graph.Node
	body             *graph.Def
	counted          bool // the body declares the iteration's number and the condition, as a Loop's does
	trips, condition *graph.Value
	carried, sliced  []*graph.Value
}

func (x expander) expandLoop(p *graph.Patch, n *graph.Node) ([]*graph.Value, error) {
	attrs := n.Attrs.Reader()
	attrs.Require("body")
	l := loop{node: n, body: attrs.Graph("body"), counted: true}
	if err := attrs.Done(); err != nil {
		return nil, err
	}
	named, _ := arguments(n)
	named = append(named, make([]*graph.Value, max(0, graph.LoopCarried-len(named)))...)
	l.trips, l.condition, l.carried = named[graph.LoopTrips], named[graph.LoopCondition], slices.Clone(named[graph.LoopCarried:])
	if err := l.check(len(named), 1); err != nil {
		return nil, err
	}
	if l.condition != nil {
		if holds, _ := truthOf(l.condition); holds {
			l.condition = nil
		}
	}
	for i, v := range l.carried {
		l.carried[i] = conform(p, v, l.body.Inputs[graph.LoopCarried+i].Type)
	}
	return x.addLoop(p, l)
}

// check holds the node against its body, which has some outputs before those for the node's.
func (l loop) check(inputs, extraOutputs int) error {
	if slices.Contains(l.carried, nil) || slices.Contains(l.sliced, nil) {
		return errors.New("one of the inputs for its body is missing")
	}
	if len(l.body.Inputs) != inputs {
		return fmt.Errorf("its body has %d inputs, expected %d", len(l.body.Inputs), inputs)
	}
	if least := extraOutputs + max(len(l.carried), len(l.node.Outputs)); len(l.body.Outputs) < least {
		return fmt.Errorf("its body has %d outputs, expected at least %d", len(l.body.Outputs), least)
	}
	return nil
}

// addLoop adds the OpLoop. The body first takes the carried values to keep the shapes that they
// start with, which is so in every iteration if it then gives the same shapes back.
func (x expander) addLoop(p *graph.Patch, l loop) ([]*graph.Value, error) {
	var g *graph.Graph
	control := &graph.Control{Carried: len(l.carried), Sliced: len(l.sliced)}
	var results []*graph.Value
	given := make([]tensor.Type, len(l.carried)) // by the body, which may be optional where it takes a plain value, or the reverse
	err := x.attempt(func(x expander) (raised doubts, err error) {
		if g, err = x.linkLoop(l); err != nil {
			return 0, fmt.Errorf("body: %w", err)
		}
		if results = g.Outputs; l.counted {
			results = results[1:]
		}
		for i, first := range l.carried {
			given[i] = results[i].Type
			if err := x.conformOutput(l.node, g, len(g.Outputs)-len(results)+i, first.Type); err != nil {
				return 0, err
			}
			raised |= doubtsOf(&g.Inputs[graph.LoopCarried+i].Fact, &results[i].Fact)
		}
		return raised, nil
	})
	if err != nil {
		return nil, err
	}
	if l.counted {
		holds, _ := truthOf(g.Outputs[0])
		if control.Stops = !holds && g.Outputs[0] != g.Inputs[graph.LoopCondition]; !control.Stops {
			g.Outputs = results
		}
	}
	declared := l.body.Outputs[len(l.body.Outputs)-len(results):]
	for i := len(l.carried); i < len(results); i++ {
		if t := results[i].Type; t.IsContainer() || t.Packed() {
			return nil, graph.Unsupportedf("it stacks values of type %v, which is not supported", t)
		}
		control.Empty = append(control.Empty, emptyStack(&results[i].Fact, declared[i]))
	}
	control.Bodies = []*graph.Body{{Name: fmt.Sprint("body of ", l.node.Origin), Graph: g}}
	inputs := slices.Concat([]*graph.Value{l.trips, l.condition}, l.carried, l.sliced, capturedBy(l.node))
	values := p.AddControl(graph.OpLoop, control, len(results), inputs...)
	for i, t := range given {
		values[i] = conform(p, values[i], cmp.Or(declared[i].Type, t))
	}
	return values, nil
}

// counters returns the first inputs of the body: the iteration's number, and the condition.
func (l loop) counters() (inputs []*graph.Value) {
	for i, t := range []tensor.Type{graph.LoopTrips: tensor.Int64, graph.LoopCondition: tensor.Bool} {
		fact := graph.Fact{Type: t, Ranked: true}
		if l.counted && len(l.body.Inputs[i].Axes) == 1 {
			fact.Shape = graph.Shape{graph.Fixed(1)}
		}
		inputs = append(inputs, &graph.Value{Fact: fact})
	}
	return inputs
}

func (x expander) linkLoop(l loop) (*graph.Graph, error) {
	inputs := l.counters()
	for _, v := range l.carried {
		inputs = append(inputs, x.parameter(x.doubts.carried(&v.Fact)))
	}
	for _, v := range l.sliced {
		if v.Type.IsContainer() || v.Type.Packed() {
			return nil, graph.Unsupportedf("it scans a value of type %v, which is not supported", v.Type)
		}
		slice := graph.Fact{Type: v.Type}
		if len(v.Shape) > 0 {
			slice.Ranked, slice.Shape = true, v.Shape[1:]
		}
		inputs = append(inputs, x.parameter(slice))
	}
	if l.counted {
		return x.linkInner(l.node, l.body, inputs)
	}
	g, err := x.linkInner(l.node, l.body, inputs[graph.LoopCarried:])
	if err == nil {
		g.Inputs = slices.Concat(inputs[:graph.LoopCarried], g.Inputs)
	}
	return g, err
}

// carried returns what a body may take for granted of a carried value that starts as first.
func (d doubts) carried(first *graph.Fact) graph.Fact {
	switch {
	case d&doubtCarriedTypes != 0:
		return graph.Fact{}
	case d&doubtCarriedRanks != 0 || !first.Ranked:
		return graph.Fact{Type: first.Type}
	case d&doubtCarriedSizes != 0:
		return graph.Fact{Type: first.Type, Ranked: true, Shape: graph.UnknownShape(len(first.Shape))}
	}
	return graph.Fact{Type: first.Type, Ranked: true, Shape: first.Shape}
}

// doubtsOf returns the doubts that a body raises by giving next for a carried value that it took to
// be as before. Two types that are known and differ are an error, which inference reports.
func doubtsOf(before, next *graph.Fact) doubts {
	switch {
	case before.Type != 0 && next.Type == 0:
		return doubtCarriedTypes
	case !before.Ranked || before.Type.IsContainer():
		return 0
	case !next.Ranked || len(next.Shape) != len(before.Shape):
		return doubtCarriedRanks
	case !next.SameShape(before):
		return doubtCarriedSizes
	}
	return 0
}

// emptyStack returns the shape of a stack of no elements, with 0 for each size that nothing tells.
func emptyStack(element *graph.Fact, port graph.Port) tensor.Shape {
	declared := port.Fact(false).Shape
	inferred := element.Shape
	if !element.Ranked {
		inferred = declared
	}
	shape := make(tensor.Shape, 1+len(inferred))
	for axis, dim := range inferred {
		size, known := dim.Value()
		if !known && len(declared) == len(inferred) {
			size, known = declared[axis].Value()
		}
		if known {
			shape[1+axis] = size
		}
	}
	return shape
}

// captureUnchanged makes a captured value of each carried one that the body gives straight back,
// which spares a copy in every iteration. Its last value is its first, after any number of them.
func captureUnchanged(p *graph.Patch, n *graph.Node) []*graph.Value {
	if n.Op != graph.OpLoop || n.Control == nil {
		return nil
	}
	control, body := *n.Control, n.Control.Bodies[0]
	inputs, parameters, results := slices.Clone(n.Inputs), slices.Clone(body.Inputs), slices.Clone(body.Outputs)
	values := make([]*graph.Value, len(n.Outputs))
	for i := control.Carried - 1; i >= 0; i-- {
		in, out := graph.LoopCarried+i, len(body.Outputs)-len(n.Outputs)+i
		if body.Outputs[out] == body.Inputs[in] {
			inputs = append(slices.Delete(inputs, in, in+1), n.Inputs[in])
			parameters = append(slices.Delete(parameters, in, in+1), body.Inputs[in])
			results = slices.Delete(results, out, out+1)
			values[i] = n.Inputs[in]
			control.Carried--
		}
	}
	if control.Carried == n.Control.Carried {
		return nil
	}
	control.Bodies = []*graph.Body{{Name: body.Name, Graph: &graph.Graph{Inputs: parameters, Outputs: results, Nodes: body.Nodes}}}
	rest := p.AddControl(graph.OpLoop, &control, control.Carried+len(control.Empty), inputs...)
	for i, v := range values {
		if v == nil {
			values[i], rest = rest[0], rest[1:]
		}
	}
	return values
}
