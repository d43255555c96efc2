package ops

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(cumSum) }

var cumSum = Op{
	Name: "CumSum", Since: 11, T: Numbers,
	Inputs: []Input{{Name: "x"}, {Name: "axis", Types: Indices, Shapes: true}},
	Build: func(n *Node) Operator {
		exclusive, reverse := n.Bool("exclusive", false), n.Bool("reverse", false)
		sum := byWide(n.T, runningSums[float64], runningSums[int64], runningSums[uint64])
		return Operator{
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				err := holdOneElement(in[1:], "axis")
				if axis, known := in[1].Ints(); err == nil && known {
					_, err = AxisSet(axis, len(in[0].Shape))
				}
				return []graph.Shape{in[0].Shape}, err
			},
			Run: func(c *kernel.Context) error {
				sum(c, int(elementOr[int64](c.Inputs[1], 0)), exclusive, reverse)
				return nil
			},
		}
	},
}

// runningSums goes along the axis with a strip of sums side by side.
func runningSums[W tensor.Wide](c *kernel.Context, axis int, exclusive, reverse bool) {
	input, output := c.Inputs[0], c.Outputs[0]
	outer, along, inner := Around(input.Shape, axis)
	inStrips(c, outer, inner, along, func(s strip) {
		var sumChunk, xs [chunk]W
		sums := sumChunk[:s.length]
		offset, step := s.row*along*inner+s.column, inner
		if reverse {
			offset, step = offset+(along-1)*inner, -inner
		}
		for range along {
			tensor.Load(xs[:s.length], input, offset, 1)
			if exclusive {
				tensor.Store(output, offset, sums)
			}
			for j := range sums {
				sums[j] += xs[j]
			}
			if !exclusive {
				tensor.Store(output, offset, sums)
			}
			offset += step
		}
	})
}
