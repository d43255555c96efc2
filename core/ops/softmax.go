package ops

import (
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(softmax("Softmax", false), softmax("LogSoftmax", true)) }

func softmax(name graph.Op, logarithm bool) Op {
	return Op{
		Name: name, Since: 1, T: Floats, Inputs: []Input{{Name: "input"}},
		Build: func(n *Node) Operator {
			// Before opset 13, the axis and all after it are one row.
			axis, flattens := n.Int("axis", -1), n.Version < 13
			if flattens {
				axis = n.Int("axis", 1)
			}
			return Operator{
				Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
					if _, err := Axis(axis, len(in[0].Shape)); err != nil {
						return nil, err
					}
					return sameShape(in)
				},
				Run: byFloat(n.T, runSoftmax[float32], runSoftmax[float64])(axis, flattens, logarithm),
			}
		},
	}
}

func runSoftmax[T tensor.Float](axis int, flattens, logarithm bool) Run {
	return func(c *kernel.Context) error {
		x, y := tensor.Elements[T](c.Inputs[0]), tensor.Elements[T](c.Outputs[0])
		outer, along, inner := Around(c.Inputs[0].Shape, axis)
		if flattens {
			along, inner = along*inner, 1
		}
		inBlocks(c, outer*inner, along, func(first, end int) {
			for row := first; row < end; row++ {
				start, length := row/inner*along*inner+row%inner, (along-1)*inner+1
				softmaxRow(y[start:][:length], x[start:][:length], inner, logarithm)
			}
		})
		return nil
	}
}

func softmaxRow[T tensor.Float](y, x []T, step int, logarithm bool) {
	peak := x[0]
	for i := 0; i < len(x); i += step {
		peak = max(peak, x[i])
	}
	var sum float64
	for i := 0; i < len(x); i += step {
		power := math.Exp(float64(x[i]) - float64(peak))
		y[i], sum = T(power), sum+power
	}
	if logarithm {
		logSum := math.Log(sum)
		for i := 0; i < len(x); i += step {
			y[i] = T(float64(x[i]) - float64(peak) - logSum)
		}
		return
	}
	for i := 0; i < len(x); i += step {
		y[i] = T(float64(y[i]) / sum)
	}
}
