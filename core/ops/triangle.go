package ops

import (
	"fmt"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(trilu) }

var trilu = Op{
	Name: "Trilu", Since: 14, T: Any | Strings,
	Inputs: []Input{{Name: "input"}, {Name: "k", Types: Int64s, Optional: true}},
	Build: func(n *Node) Operator {
		upper := n.Bool("upper", true)
		return Operator{
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				if len(in[0].Shape) < 2 {
					return nil, fmt.Errorf("input has shape %v, expected 2 axes or more", in[0].Shape)
				}
				return []graph.Shape{in[0].Shape}, holdOneElement(in[1:], "k")
			},
			Run: func(c *kernel.Context) error {
				keepTriangle(c.Outputs[0], c.Inputs[0], int(elementOr[int64](c.Input(1), 0)), upper)
				return nil
			},
		}
	},
}

// keepTriangle copies a diagonal of each matrix and what lies to one side of it, and zeroes the rest.
func keepTriangle(output, input *tensor.Tensor, diagonal int, upper bool) {
	matrices, rows, columns := Around(input.Shape, -2)
	diagonal = min(max(diagonal, -rows), columns) // so that no sum overflows
	size := input.Type.Size()
	copy(output.Data, input.Data)
	for i := range matrices * rows {
		row, column := output.Data[i*columns*size:][:columns*size], i%rows+diagonal
		if upper {
			clear(row[:min(max(column, 0), columns)*size])
		} else {
			clear(row[min(max(column+1, 0), columns)*size:])
		}
	}
}
