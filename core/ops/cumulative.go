package ops

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(
		cumulative("CumSum", 11, running(0, plus[float64]), running(0, plus[int64]), running(0, plus[uint64])),
		cumulative("CumProd", 26, running(1, times[float64]), running(1, times[int64]), running(1, times[uint64])),
	)
}

// accumulator is a kernel that folds its first input along an axis, and keeps each result on the way.
type accumulator func(c *kernel.Context, axis int, exclusive, reverse bool)

func cumulative(name graph.Op, since int, float, signed, unsigned accumulator) Op {
	return Op{
		Name: name, Since: since, T: Numbers,
		Inputs: []Input{{Name: "x"}, {Name: "axis", Types: Indices, Shapes: true}},
		Build: func(n *Node) Operator {
			exclusive, reverse := n.Bool("exclusive", false), n.Bool("reverse", false)
			accumulate := byWide(n.T, float, signed, unsigned)
			return Operator{
				Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
					err := holdOneElement(in[1:], "axis")
					if axis, known := in[1].Ints(); err == nil && known {
						_, err = AxisSet(axis, len(in[0].Shape))
					}
					return []graph.Shape{in[0].Shape}, err
				},
				Run: func(c *kernel.Context) error {
					accumulate(c, int(elementOr[int64](c.Inputs[1], 0)), exclusive, reverse)
					return nil
				},
			}
		},
	}
}

// running returns the accumulator that goes along the axis with a strip of results side by side.
func running[W tensor.Wide](identity W, fold func(result, x W) W) accumulator {
	return func(c *kernel.Context, axis int, exclusive, reverse bool) {
		input, output := c.Inputs[0], c.Outputs[0]
		outer, along, inner := Around(input.Shape, axis)
		inStrips(c, outer, inner, along, func(s strip) {
			var resultChunk, xs [chunk]W
			results := resultChunk[:s.length]
			for j := range results {
				results[j] = identity
			}
			offset, step := s.row*along*inner+s.column, inner
			if reverse {
				offset, step = offset+(along-1)*inner, -inner
			}
			for range along {
				tensor.Load(xs[:s.length], input, offset, 1)
				if exclusive {
					tensor.Store(output, offset, results)
				}
				for j, result := range results {
					results[j] = fold(result, xs[j])
				}
				if !exclusive {
					tensor.Store(output, offset, results)
				}
				offset += step
			}
		})
	}
}
