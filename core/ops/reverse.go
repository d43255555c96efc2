package ops

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(reverseSequence) }

var reverseSequence = Op{
	Name: "ReverseSequence", Since: 10, T: Any | Strings, Form: Movement,
	Inputs: []Input{{Name: "input"}, {Name: "sequence_lens", Types: Int64s}},
	Build: func(n *Node) Operator {
		batch, time := n.Int("batch_axis", 1), n.Int("time_axis", 0)
		if min(batch, time) != 0 || max(batch, time) != 1 {
			n.Failf(`attributes "batch_axis" and "time_axis" are %d and %d, expected 0 and 1 in either order`, batch, time)
		}
		return Operator{
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				shape, lengths := in[0].Shape, in[1].Shape
				if len(shape) < 2 {
					return nil, fmt.Errorf("input has shape %v, expected 2 axes or more", shape)
				}
				if lengths.Differs(shape[batch : batch+1]) {
					return nil, fmt.Errorf("sequence_lens has shape %v, expected [%v] for input %v", lengths, shape[batch], shape)
				}
				return one(shape)
			},
			Run: func(c *kernel.Context) error { return reverseStarts(c, batch, time) },
		}
	},
}

func reverseStarts(c *kernel.Context, batch, time int) error {
	input, output := c.Inputs[0], c.Outputs[0]
	copy(output.Data, input.Data)
	start := slices.Clone(input.Shape)
	start[batch] = 1
	for i, length := range tensor.Elements[int64](c.Inputs[1]) {
		if length < 0 || length > int64(input.Shape[time]) {
			return fmt.Errorf("sequence_lens has %d, expected 0 to %d", length, input.Shape[time])
		}
		start[time] = int(length)
		copyLattice(start, dense(output).along(batch, i, 1), dense(input).along(batch, i, 1).along(time, int(length)-1, -1))
	}
	return nil
}
