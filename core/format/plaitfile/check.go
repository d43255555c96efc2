package plaitfile

import (
	"errors"
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// Inference checks every operator, but takes the optimizer's word for the facts of a body's inputs and
// for the form of control flow. In a file, those are checked here.

func checkFact(f *graph.Fact) error {
	least := make(tensor.Shape, len(f.Shape))
	for axis, dim := range f.Shape {
		if size, known := dim.Value(); known {
			least[axis] = size
		}
	}
	if _, err := least.Bytes(f.Type); err != nil {
		return err
	}
	if len(f.Shape) > 0 && (!f.Ranked || f.Type.IsContainer()) {
		return fmt.Errorf("a value has the shape %v, and no rank", f.Shape)
	}
	if f.Elems != nil && (!f.Ranked || f.Type.Encoded() || !f.Shape.Count().Is(len(f.Elems))) {
		return fmt.Errorf("a value of shape %v has %d elements", f.Shape, len(f.Elems))
	}
	return nil
}

// checkControl holds a node against the contract of its operator, which package graph states.
func checkControl(n *graph.Node) error {
	c, bodies, inputs, outputs, optional := n.Control, 1, len(n.Inputs), len(n.Outputs), 0
	switch n.Op {
	case graph.OpCall:
	case graph.OpIf:
		bodies, inputs = 2, inputs-1
	case graph.OpLoop:
		if optional = graph.LoopCarried; c.Stops {
			outputs++
		}
	default:
		return fmt.Errorf("%s has bodies", n.Op)
	}
	if len(c.Bodies) != bodies || inputs < optional || slices.Contains(n.Inputs[optional:], nil) ||
		slices.ContainsFunc(c.Bodies, func(b *graph.Body) bool { return len(b.Inputs) != inputs || len(b.Outputs) != outputs }) {
		return fmt.Errorf("the bodies of %s do not suit it", n.Op)
	}
	if n.Op == graph.OpLoop {
		return checkLoop(n)
	}
	return nil
}

func checkLoop(n *graph.Node) error {
	c, body := n.Control, n.Control.Bodies[0]
	if c.Carried < 0 || c.Sliced < 0 || graph.LoopCarried+c.Carried+c.Sliced > len(n.Inputs) || c.Carried+len(c.Empty) != len(n.Outputs) {
		return errors.New("a loop miscounts its values")
	}
	for i, t := range []tensor.Type{graph.LoopTrips: tensor.Int64, graph.LoopCondition: tensor.Bool} {
		if v := body.Inputs[i]; v.Type != t || !v.Ranked || !v.Shape.Count().Is(1) {
			return fmt.Errorf("input %d of a loop's body is not one %v", i, t)
		}
	}
	for i, element := range body.Outputs[len(body.Outputs)-len(c.Empty):] {
		_, err := c.Empty[i].Bytes(element.Type)
		if !element.Type.IsSequence() && (err != nil || element.Type.IsContainer() || c.Empty[i].Count() > 0) {
			return fmt.Errorf("an empty stack is %v %v", element.Type, c.Empty[i])
		}
	}
	return nil
}
