package ops

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(affineGrid) }

// affineGrid makes the grid of a GridSample.
var affineGrid = Op{
	Name: "AffineGrid", Since: 20, T: Floats, Inputs: []Input{{Name: "theta"}, {Name: "size", Types: Int64s, Shapes: true}},
	Build: func(n *Node) Operator {
		return Operator{Shape: affineGridShape, Run: byFloat(n.T, runAffineGrid[float32], runAffineGrid[float64])(n.Bool("align_corners", false))}
	},
}

func affineGridShape(in []*graph.Fact) ([]graph.Shape, error) {
	size, err := listedSizes("size", in[1])
	if err != nil {
		return nil, err
	}
	theta, rank := in[0].Shape, graph.Fixed(len(size)-2)
	if len(size) < 3 || theta.Differs(graph.Shape{size[0], rank, rank.Add(graph.Fixed(1))}) {
		return nil, fmt.Errorf("theta has shape %v and size is %v, expected [N, 2, 3] for [N, C, H, W], or [N, 3, 4] for [N, C, D, H, W]", theta, size)
	}
	return one(slices.Concat(theta[:1], size[2:], graph.Shape{rank}))
}

func runAffineGrid[T tensor.Float](aligned bool) Run {
	coordinate := func(i, size int) float64 {
		if !aligned || size == 1 { // A single element cannot lie at both ends, and lies in the middle.
			return float64(2*i+1)/float64(size) - 1
		}
		return float64(2*i)/float64(size-1) - 1
	}
	return func(c *kernel.Context) error {
		shape, y := c.Outputs[0].Shape, tensor.Elements[T](c.Outputs[0])
		plane, rank := shape[1:len(shape)-1], len(shape)-2
		width, rows := plane[rank-1], plane[:rank-1].Count()
		inStrips(c, shape[0]*rows, width, rank, func(s strip) {
			for part := range rank {
				theta := tensor.Elements[T](c.Inputs[0])[(s.row/rows*rank+part)*(rank+1):]
				start, row := float64(theta[rank]), s.row
				for i := 1; i < rank; i++ {
					size := plane[rank-1-i]
					start, row = start+float64(theta[i])*coordinate(row%size, size), row/size
				}
				for j := range s.length {
					y[(s.offset+j)*rank+part] = T(start + float64(theta[0])*coordinate(s.column+j, width))
				}
			}
		})
		return nil
	}
}
