package ops

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(nonZero) }

// nonZero takes a scalar for a vector of one element, as ONNX Runtime does.
var nonZero = Op{
	Name: "NonZero", Since: 9, T: Any | Strings, Inputs: []Input{{Name: "X"}}, Form: Counted, AnyRank: true,
	Build: func(*Node) Operator {
		return Operator{
			Types: []tensor.Type{tensor.Int64},
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				shape := graph.UnknownShape(2)
				if in[0].Ranked {
					shape[0] = graph.Fixed(max(len(in[0].Shape), 1))
				}
				return one(shape)
			},
			Run: listNonZero,
		}
	},
}

func listNonZero(c *kernel.Context) error {
	x, count := c.Inputs[0], 0
	eachNonZero(x, func(int) { count++ })
	output, err := c.Allocate(0, tensor.Int64, tensor.Shape{max(len(x.Shape), 1), count})
	if err != nil {
		return err
	}
	indices, column := tensor.Elements[int64](output), 0
	eachNonZero(x, func(i int) {
		for axis := len(x.Shape) - 1; axis > 0; axis-- {
			indices[axis*count+column], i = int64(i%x.Shape[axis]), i/x.Shape[axis]
		}
		indices[column] = int64(i)
		column++
	})
	return nil
}

// eachNonZero calls visit with the position of each element that is not zero.
func eachNonZero(x *tensor.Tensor, visit func(i int)) {
	var buffer [chunk]float64
	for first, count := 0, x.Shape.Count(); first < count; first += chunk {
		elements := buffer[:min(chunk, count-first)]
		tensor.Load(elements, x, first, 1)
		for i, element := range elements {
			if element != 0 {
				visit(first + i)
			}
		}
	}
}
