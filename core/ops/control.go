package ops

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// inferControl sets the facts of a node that runs other graphs from those of their outputs.
func inferControl(n *graph.Node) error {
	switch n.Op {
	case graph.OpIf:
		return inferIf(n)
	case graph.OpLoop:
		return inferLoop(n)
	}
	for i, result := range n.Control.Bodies[0].Outputs {
		n.Outputs[i].Fact = numbersOf(&result.Fact)
	}
	return nil
}

func inferIf(n *graph.Node) error {
	if err := holdType("its condition", n.Inputs[0], tensor.Bool); err != nil {
		return err
	}
	for i, v := range n.Outputs {
		yes, no := n.Control.Bodies[0].Outputs[i], n.Control.Bodies[1].Outputs[i]
		var ok bool
		if v.Fact, ok = either(&yes.Fact, &no.Fact); !ok {
			return fmt.Errorf("output %d is %v in one branch and %v in the other", i, yes.Type, no.Type)
		}
	}
	return nil
}

func inferLoop(n *graph.Node) error {
	control, body := n.Control, n.Control.Bodies[0]
	if err := holdType("its trip count", n.Input(graph.LoopTrips), tensor.Int64); err != nil {
		return err
	}
	if err := holdType("its condition", n.Input(graph.LoopCondition), tensor.Bool); err != nil {
		return err
	}
	results := body.Outputs
	if control.Stops {
		if err := holdType("its body's condition", results[0], tensor.Bool); err != nil {
			return err
		}
		results = results[1:]
	}
	for i, next := range results[:control.Carried] {
		first, before, last := n.Inputs[graph.LoopCarried+i], body.Inputs[graph.LoopCarried+i], n.Outputs[i]
		var ok bool
		if last.Fact, ok = either(&first.Fact, &next.Fact); !ok {
			return fmt.Errorf("carried value %d starts as %v, and its body makes it %v", i, first.Type, next.Type)
		}
		for axis := range min(len(last.Shape), len(before.Shape)) {
			if next.Shape[axis].Equal(before.Shape[axis]) {
				last.Shape[axis] = first.Shape[axis]
			}
		}
	}
	trips, err := tripsOf(n)
	for i, element := range results[control.Carried:] {
		// A symbolic size is not kept, since it is 0 after no iterations.
		stack := numbersOf(&element.Fact)
		if stack.Ranked && !stack.Type.IsSequence() {
			stack.Shape = slices.Insert(stack.Shape, 0, trips)
		}
		n.Outputs[control.Carried+i].Fact = stack
	}
	return err
}

// tripsOf returns the number of a loop's iterations.
func tripsOf(n *graph.Node) (graph.Dim, error) {
	trips := graph.Shape{graph.UnknownSize()}
	if n.Control.Stops || n.Input(graph.LoopCondition) != nil {
		return trips[0], nil
	}
	if most := n.Input(graph.LoopTrips); most != nil && most.Shape.Count().Is(1) {
		if dims, ok := most.Dims(); ok && dims[0].NonNegative() {
			return dims[0], nil
		}
	}
	for i, sliced := range n.Inputs[graph.LoopCarried+n.Control.Carried:][:n.Control.Sliced] {
		switch {
		case len(sliced.Shape) == 0:
		case i == 0:
			trips[0] = sliced.Shape[0]
		case !mergeSizes(trips, sliced.Shape[:1]):
			return graph.Dim{}, fmt.Errorf("it scans sequences of lengths %v and %v", trips[0], sliced.Shape[0])
		}
	}
	return trips[0], nil
}

// holdType fails if a value is sure to be of another type.
func holdType(name string, v *graph.Value, want tensor.Type) error {
	if v != nil && v.Type != 0 && v.Type != want {
		return fmt.Errorf("%s is %v, expected %v", name, v.Type, want)
	}
	return nil
}

// either returns what is known of a value that is one of two, and false if their types differ.
func either(a, b *graph.Fact) (graph.Fact, bool) {
	if a.Type != b.Type {
		return graph.Fact{}, a.Type == 0 || b.Type == 0
	}
	if !a.Ranked || !b.Ranked || len(a.Shape) != len(b.Shape) {
		return graph.Fact{Type: a.Type}, true
	}
	shape := slices.Clone(a.Shape)
	for axis, dim := range b.Shape {
		if !dim.Equal(shape[axis]) {
			shape[axis] = graph.UnknownSize()
		}
	}
	return graph.Fact{Type: a.Type, Ranked: true, Shape: shape}, true
}

// numbersOf returns what holds of a body's value in every run of the body. Its symbols do not.
func numbersOf(f *graph.Fact) graph.Fact {
	shape := slices.Clone(f.Shape)
	for axis, dim := range shape {
		if _, known := dim.Value(); !known {
			shape[axis] = graph.UnknownSize()
		}
	}
	return graph.Fact{Type: f.Type, Ranked: f.Ranked, Shape: shape}
}
