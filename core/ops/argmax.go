package ops

import (
	"fmt"
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(argExtreme("ArgMax", true), argExtreme("ArgMin", false)) }

// argExtreme defines the search for the greatest or the least element along an axis.
// As in NumPy, a NaN wins either search.
func argExtreme(name graph.Op, seeksGreatest bool) Op {
	return Op{
		Name: name, Since: 1, T: Numbers, Inputs: []Input{{Name: "data"}},
		Build: func(n *Node) Operator {
			axis, keepDims, takesLast := n.Int("axis", 0), n.Bool("keepdims", true), n.Bool("select_last_index", false)
			run := byWide(n.T, runArgExtreme[float64], runArgExtreme[int64], runArgExtreme[uint64])
			return Operator{
				Types: []tensor.Type{tensor.Int64},
				Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
					shape := in[0].Shape
					reduced, err := AxisSet([]int{axis}, len(shape))
					if err != nil {
						return nil, err
					}
					if shape[position(axis, len(shape))].Is(0) {
						return nil, fmt.Errorf("axis %d of %v is empty, so it has no element to choose", axis, shape)
					}
					return one(reducedShape(shape, reduced, keepDims))
				},
				Run: run(axis, seeksGreatest, takesLast),
			}
		},
	}
}

func runArgExtreme[W tensor.Wide](axis int, seeksGreatest, takesLast bool) Run {
	return func(c *kernel.Context) error {
		data, indices := c.Inputs[0], tensor.Elements[int64](c.Outputs[0])
		_, along, inner := Around(data.Shape, axis)
		inBlocks(c, len(indices), along, func(first, end int) {
			var xs [chunk]W
			for i := first; i < end; i++ {
				var best W
				for start := 0; start < along; start += chunk {
					loaded := xs[:min(chunk, along-start)]
					tensor.Load(loaded, data, (i/inner*along+start)*inner+i%inner, inner)
					for j, x := range loaded {
						if start+j == 0 || beats(x, best, seeksGreatest) || takesLast && !beats(best, x, seeksGreatest) {
							best, indices[i] = x, int64(start+j)
						}
					}
				}
			}
		})
		return nil
	}
}

func beats[W tensor.Wide](a, b W, seeksGreatest bool) bool {
	return seeksGreatest && a > b || !seeksGreatest && a < b || math.IsNaN(float64(a)) && !math.IsNaN(float64(b))
}
