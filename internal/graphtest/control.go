package graphtest

import (
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// control runs a node of OpIf, OpLoop or OpCall.
func (r interpreter) control(n *graph.Node, inputs []*tensor.Tensor) (outputs []*tensor.Tensor) {
	switch bodies := n.Control.Bodies; {
	case n.Op == graph.OpLoop:
		outputs = r.loop(n, inputs)
	case n.Op == graph.OpCall:
		outputs = r.body(bodies[0], inputs)
	case r.holds(inputs[0]):
		outputs = r.body(bodies[0], inputs[1:])
	default:
		outputs = r.body(bodies[1], inputs[1:])
	}
	r.requireFacts(n.Origin.String(), n.Outputs, outputs)
	return outputs
}

func (r interpreter) body(body *graph.Body, inputs []*tensor.Tensor) []*tensor.Tensor {
	r.requireFacts(body.Name, body.Inputs, inputs)
	return r.graph(body.Graph, inputs)
}

// requireFacts holds what was inferred of values against what they are.
func (r interpreter) requireFacts(of string, values []*graph.Value, tensors []*tensor.Tensor) {
	require.Len(r.t, tensors, len(values), of)
	for i, v := range values {
		got := tensors[i]
		fits := slices.EqualFunc(v.Shape, got.Shape, func(dim graph.Dim, size int) bool { return !dim.Differs(graph.Fixed(size)) })
		if v.Type != 0 && v.Type != got.Type || v.Ranked && !fits {
			require.Failf(r.t, "a fact does not hold", "%s, value %d: inferred %v %v, got %v %v", of, i, v.Type, v.Shape, got.Type, got.Shape)
		}
	}
}

func (r interpreter) loop(n *graph.Node, inputs []*tensor.Tensor) []*tensor.Tensor {
	control, body := n.Control, n.Control.Bodies[0]
	trips, condition, rest := inputs[graph.LoopTrips], inputs[graph.LoopCondition], inputs[graph.LoopCarried:]
	carried, sliced, captured := rest[:control.Carried], rest[control.Carried:][:control.Sliced], rest[control.Carried+control.Sliced:]
	if len(sliced) > 0 {
		trips = tensor.Scalar(int64(sliced[0].Shape[0]))
	}
	shaped := func(t *tensor.Tensor, input int) *tensor.Tensor {
		shape, _ := body.Inputs[input].Shape.Sizes()
		return t.Reshaped(shape)
	}
	stacks := make([][]*tensor.Tensor, len(control.Empty))
	goesOn := condition == nil || r.holds(condition)
	for i := 0; goesOn && (trips == nil || i < r.number(trips)); i++ {
		in := append([]*tensor.Tensor{shaped(tensor.Scalar(int64(i)), graph.LoopTrips), shaped(tensor.Scalar(true), graph.LoopCondition)}, carried...)
		for _, sequence := range sliced {
			in = append(in, slice(sequence, 0, i))
		}
		out := r.body(body, append(in, captured...))
		if control.Stops {
			goesOn, out = r.holds(out[0]), out[1:]
		}
		carried = out[:control.Carried]
		for j, element := range out[control.Carried:] {
			stacks[j] = append(stacks[j], element)
		}
	}
	outputs := slices.Clone(carried)
	for j, elements := range stacks {
		if len(elements) == 0 {
			outputs = append(outputs, &tensor.Tensor{Type: n.Outputs[len(outputs)].Type, Shape: control.Empty[j]})
		} else {
			outputs = append(outputs, r.stack(elements, 0))
		}
	}
	return outputs
}

// number returns the only element of a tensor.
func (r interpreter) number(t *tensor.Tensor) int {
	require.Equal(r.t, 1, t.Shape.Count(), "the elements of a condition or a trip count")
	return int(tensor.Widen[int64](t)[0])
}

func (r interpreter) holds(condition *tensor.Tensor) bool { return r.number(condition) != 0 }

// slice returns the i-th slice along an axis, without that axis.
func slice(t *tensor.Tensor, axis, i int) *tensor.Tensor {
	result := &tensor.Tensor{Type: t.Type, Shape: slices.Delete(slices.Clone(t.Shape), axis, axis+1)}
	size := t.Shape[axis+1:].Count() * t.Type.Size()
	for row := range t.Shape[:axis].Count() {
		result.Data = append(result.Data, t.Data[(row*t.Shape[axis]+i)*size:][:size]...)
	}
	return result
}

// stack joins tensors of one type and shape along a new axis.
func (r interpreter) stack(elements []*tensor.Tensor, axis int) *tensor.Tensor {
	first := elements[0]
	for _, element := range elements {
		require.True(r.t, element.Type == first.Type && slices.Equal(element.Shape, first.Shape), "the elements of a stack differ")
	}
	result := &tensor.Tensor{Type: first.Type, Shape: slices.Insert(slices.Clone(first.Shape), axis, len(elements))}
	size := first.Shape[axis:].Count() * first.Type.Size()
	for row := range first.Shape[:axis].Count() {
		for _, element := range elements {
			result.Data = append(result.Data, element.Data[row*size:][:size]...)
		}
	}
	return result
}
