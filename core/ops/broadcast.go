package ops

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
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

// chunk is how many elements a plain kernel widens at a time.
const chunk = 256

// mapChunks is the loop of every plain elementwise kernel. It broadcasts the inputs, widens them
// chunk by chunk, and stores the chunks that f computes. An absent input's chunk is nil.
//
// A chunk is loaded before it is stored, so the output may overwrite an input of its shape.
func mapChunks[In, Out tensor.Wide](c *kernel.Context, f func(out []Out, in [][]In) error) error {
	output := c.Outputs[0]
	shapes := make([]tensor.Shape, len(c.Inputs))
	in := make([][]In, len(c.Inputs))
	out := make([]Out, min(chunk, output.Shape.Count()))
	for i, input := range c.Inputs {
		if input != nil {
			shapes[i], in[i] = input.Shape, make([]In, len(out))
		}
	}
	walk := Broadcasting(output.Shape, shapes...)
	for row := range walk.Rows() {
		for start := 0; start < walk.Length(); start += chunk {
			out = out[:min(chunk, walk.Length()-start)]
			for i, input := range c.Inputs {
				if input != nil {
					in[i] = in[i][:len(out)]
					tensor.Load(in[i], input, walk.Offset(i, row)+start*walk.Step(i), walk.Step(i))
				}
			}
			if err := f(out, in); err != nil {
				return err
			}
			tensor.Store(output, row*walk.Length()+start, out)
		}
	}
	return nil
}

// mapEach returns the kernel that applies f to each element of the only input.
func mapEach[W tensor.Wide](f func(x W) W) Run {
	return func(c *kernel.Context) error {
		return mapChunks(c, func(out []W, in [][]W) error {
			for i, x := range in[0] {
				out[i] = f(x)
			}
			return nil
		})
	}
}

// foldEach returns the kernel that combines the inputs with f, from left to right.
func foldEach[W tensor.Wide](f func(a, b W) W) Run {
	return func(c *kernel.Context) error {
		return mapChunks(c, func(out []W, in [][]W) error {
			copy(out, in[0])
			for _, operand := range in[1:] {
				for i, b := range operand {
					out[i] = f(out[i], b)
				}
			}
			return nil
		})
	}
}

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
