package ops

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(shapeOp, sizeOp) }

var shapeOp = Op{
	Name: "Shape", Since: 1, T: Tensors, Inputs: []Input{{Name: "data"}}, Form: Measure, AnyRank: true,
	Build: func(n *Node) Operator {
		start, end := n.Int("start", 0), n.Int("end", tensor.MaxRank)
		return Operator{
			Types: []tensor.Type{tensor.Int64},
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				if !in[0].Ranked {
					return one(graph.UnknownShape(1))
				}
				return one(graph.Shape{graph.Fixed(len(axesBetween(in[0].Shape, start, end)))})
			},
			Run: func(c *kernel.Context) error {
				out := tensor.Elements[int64](c.Outputs[0])
				for i, size := range axesBetween(c.Inputs[0].Shape, start, end) {
					out[i] = int64(size)
				}
				return nil
			},
			Elems: func(in []*graph.Fact, _ graph.Shape) []graph.Dim {
				return slices.Clone(axesBetween(in[0].Shape, start, end))
			},
		}
	},
}

// axesBetween returns the sizes from start up to end, which may count from the end or lie outside.
func axesBetween[T any](sizes []T, start, end int) []T {
	first, count := sliceAxis(len(sizes), start, end, 1)
	return sizes[first:][:count]
}

var sizeOp = Op{
	Name: "Size", Since: 1, T: Tensors, Inputs: []Input{{Name: "data"}}, Form: Measure, AnyRank: true,
	Build: func(*Node) Operator {
		return Operator{
			Types: []tensor.Type{tensor.Int64},
			Shape: func([]*graph.Fact) ([]graph.Shape, error) { return one(graph.Shape{}) },
			Run: func(c *kernel.Context) error {
				tensor.Elements[int64](c.Outputs[0])[0] = int64(c.Inputs[0].Shape.Count())
				return nil
			},
			Elems: func(in []*graph.Fact, _ graph.Shape) []graph.Dim { return []graph.Dim{in[0].Shape.Count()} },
		}
	},
}
