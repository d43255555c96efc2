package ops

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// Broadcast returns the shape that two shapes broadcast to.
func Broadcast(a, b graph.Shape) (graph.Shape, error) {
	longer, shorter := a, b
	if len(b) > len(a) {
		longer, shorter = b, a
	}
	shape := slices.Clone(longer)
	for i, dim := range shorter {
		axis, ok := len(longer)-len(shorter)+i, false
		if shape[axis], ok = shape[axis].Broadcast(dim); !ok {
			return nil, fmt.Errorf("cannot broadcast %v with %v", a, b)
		}
	}
	return shape, nil
}

// broadcastsTo fails if an operand cannot be stretched to a shape without changing that shape.
func broadcastsTo(name string, operand, shape graph.Shape) error {
	fits := len(operand) <= len(shape)
	for i := 1; fits && i <= len(operand); i++ {
		dim := operand[len(operand)-i]
		fits = dim.Is(1) || !dim.Differs(shape[len(shape)-i])
	}
	if !fits {
		return fmt.Errorf("cannot broadcast %s of shape %v to %v", name, operand, shape)
	}
	return nil
}

// broadcastAll is the shape rule of an elementwise operator.
func broadcastAll(in []*graph.Fact) (_ []graph.Shape, err error) {
	var shape graph.Shape
	for _, fact := range in {
		if fact == nil {
			continue
		}
		if shape, err = Broadcast(shape, fact.Shape); err != nil {
			return nil, err
		}
	}
	return one(shape)
}

// walkOver returns the walk over an output for inputs that broadcast to it. It returns nil if each
// has the output's count or one element, since a Walk costs more than a tiny node does: all is then
// one row, with the steps that flatStep gives.
func walkOver(output *tensor.Tensor, inputs []*tensor.Tensor) *Walk {
	count, flat := output.Shape.Count(), true
	for _, input := range inputs {
		own := input.Shape.Count()
		flat = flat && (own == count || own == 1)
	}
	if flat {
		return nil
	}
	shapes := make([]tensor.Shape, len(inputs))
	for i, input := range inputs {
		shapes[i] = input.Shape
	}
	return Broadcasting(output.Shape, shapes...)
}

func flatStep(input *tensor.Tensor) int { return min(input.Shape.Count()-1, 1) }

// mapElems returns an Operator.Elems that applies f to the broadcast elements of the inputs.
// Where f cannot tell, it returns graph.UnknownInt().
func mapElems(f func(x []graph.Dim) graph.Dim) func([]*graph.Fact, graph.Shape) []graph.Dim {
	return func(in []*graph.Fact, out graph.Shape) []graph.Dim {
		shapes, operands := make([]tensor.Shape, len(in)), make([][]graph.Dim, len(in))
		for i, fact := range in {
			if !isSmall(fact.Shape) {
				return nil
			}
			shapes[i], _ = fact.Shape.Sizes()
			operands[i], _ = fact.Dims()
		}
		sizes, _ := out.Sizes()
		walk := Broadcasting(sizes, shapes...)
		elems, x := make([]graph.Dim, sizes.Count()), make([]graph.Dim, len(in))
		for i := range elems {
			for operand := range x {
				x[operand] = operands[operand][walk.At(operand, i)]
			}
			elems[i] = f(x)
		}
		return elems
	}
}
