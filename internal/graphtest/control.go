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
		trips = tensor.Scalar(int64(length(sliced[0])))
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
		switch t := n.Outputs[len(outputs)].Type; {
		case t.IsSequence():
			var items []*tensor.Tensor
			for _, element := range elements {
				items = append(items, tensor.Items(element)...)
			}
			outputs = append(outputs, Sequence(t.Item(), items...))
		case len(elements) == 0:
			outputs = append(outputs, &tensor.Tensor{Type: t, Shape: control.Empty[j]})
		default:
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

// length returns the number of slices of a tensor, or of items of a sequence.
func length(t *tensor.Tensor) int {
	if t.Type.IsSequence() {
		return tensor.ItemCount(t)
	}
	return t.Shape[0]
}

// slice returns the i-th slice along an axis, without that axis, or the i-th item of a sequence.
func slice(t *tensor.Tensor, axis, i int) *tensor.Tensor {
	if t.Type.IsSequence() {
		return tensor.Item(t, i)
	}
	var picked [][]byte
	all, size := elementsOf(t), t.Shape[axis+1:].Count()
	for row := range t.Shape[:axis].Count() {
		picked = append(picked, all[(row*t.Shape[axis]+i)*size:][:size]...)
	}
	return tensorOf(t.Type, slices.Delete(slices.Clone(t.Shape), axis, axis+1), picked)
}

// stack joins tensors of one type and shape along a new axis.
func (r interpreter) stack(parts []*tensor.Tensor, axis int) *tensor.Tensor {
	first := parts[0]
	elements := make([][][]byte, len(parts))
	for i, part := range parts {
		require.True(r.t, part.Type == first.Type && slices.Equal(part.Shape, first.Shape), "the elements of a stack differ")
		elements[i] = elementsOf(part)
	}
	var joined [][]byte
	size := first.Shape[axis:].Count()
	for row := range first.Shape[:axis].Count() {
		for _, part := range elements {
			joined = append(joined, part[row*size:][:size]...)
		}
	}
	return tensorOf(first.Type, slices.Insert(slices.Clone(first.Shape), axis, len(parts)), joined)
}

// elementsOf returns the bytes of each element of a tensor.
func elementsOf(t *tensor.Tensor) [][]byte {
	if t.Type == tensor.String {
		return slices.Collect(tensor.Indexed(t.Shape.Count(), func(i int) []byte { return tensor.Text(t, i) }))
	}
	return slices.Collect(slices.Chunk(t.Data, t.Type.Size()))
}

func tensorOf(t tensor.Type, shape tensor.Shape, elements [][]byte) *tensor.Tensor {
	if t == tensor.String {
		return tensor.EncodeTexts(shape, slices.Values(elements)).Tensor()
	}
	return &tensor.Tensor{Type: t, Shape: shape, Data: slices.Concat(elements...)}
}
