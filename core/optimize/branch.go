package optimize

import (
	"errors"
	"fmt"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// branchNames are the attributes of If, in the order of the bodies of OpIf.
var branchNames = []string{"then_branch", "else_branch"}

// expandIf writes out the branch that a known condition picks, and makes an OpIf of any other If.
func (x expander) expandIf(p *graph.Patch, n *graph.Node) ([]*graph.Value, error) {
	defs, err := readBranches(n)
	if err != nil {
		return nil, err
	}
	link := func(x expander, i int) (*graph.Graph, error) {
		g, err := x.linkInner(n, defs[i], nil)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", branchNames[i], err)
		}
		return g, nil
	}
	if holds, known := truthOf(n.Inputs[0]); known {
		taken := 1
		if holds {
			taken = 0
		}
		g, err := link(x, taken)
		if err != nil {
			return nil, err
		}
		return x.inline(p, g, capturedBy(n))
	}

	control := &graph.Control{}
	for i, name := range branchNames {
		var g *graph.Graph
		err := x.attempt(func(x expander) (_ doubts, err error) {
			g, err = link(x, i)
			return 0, err
		})
		if errors.Is(err, errRecursing) {
			continue
		}
		if err != nil {
			return nil, err
		}
		control.Bodies = append(control.Bodies, &graph.Body{Name: fmt.Sprintf("%s of %v", name, n.Origin), Graph: g})
	}
	switch len(control.Bodies) {
	case 0:
		return nil, errRecursing
	case 1:
		return typesOf(control.Bodies[0].Outputs), nil
	}
	for side, body := range control.Bodies {
		for i, other := range control.Bodies[1-side].Outputs {
			if other.Type.IsOptional() {
				p.Fail(x.conformOutput(n, body.Graph, i, other.Type))
			}
		}
	}
	inputs := append(only(n.Inputs[0]), capturedBy(n)...)
	return p.AddControl(graph.OpIf, control, len(defs[0].Outputs), inputs...), nil
}

func readBranches(n *graph.Node) ([]*graph.Def, error) {
	if named, _ := arguments(n); len(named) != 1 {
		return nil, fmt.Errorf("it has %d inputs, expected a condition", len(named))
	}
	attrs := n.Attrs.Reader()
	attrs.Require(branchNames...)
	defs := []*graph.Def{attrs.Graph(branchNames[0]), attrs.Graph(branchNames[1])}
	if err := attrs.Done(); err != nil {
		return nil, err
	}
	for i, def := range defs {
		if len(def.Inputs) > 0 || len(def.Outputs) != len(n.Origin.Outputs) {
			return nil, fmt.Errorf("%s has %d inputs and %d outputs, expected 0 and %d",
				branchNames[i], len(def.Inputs), len(def.Outputs), len(n.Origin.Outputs))
		}
	}
	return defs, nil
}

// truthOf returns the value of a condition, if that is the same in every run.
func truthOf(condition *graph.Value) (holds, known bool) {
	if condition.Type != tensor.Bool || !condition.Shape.Count().Is(1) {
		return false, false
	}
	elements, known := condition.Ints()
	return known && elements[0] != 0, known
}

// typesOf returns new values, of which only the types of the given ones are known.
func typesOf(values []*graph.Value) []*graph.Value {
	typed := make([]*graph.Value, len(values))
	for i, v := range values {
		if v != nil {
			typed[i] = &graph.Value{Fact: graph.Fact{Type: v.Type}}
		}
	}
	return typed
}
