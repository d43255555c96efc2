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
			rows := ReadSoftmax(n.AttrReader, n.Version)
			return Operator{Shape: rows.shape, Run: byFloat(n.T, runSoftmax[float32], runSoftmax[float64])(rows, logarithm)}
		},
	}
}

// SoftmaxRows says which elements a softmax normalizes together.
type SoftmaxRows struct {
	axis     int
	flattens bool // the axis and all after it are one row, as before opset 13
}

// ReadSoftmax reads the attributes of a softmax of the given version.
func ReadSoftmax(r *graph.AttrReader, version int) SoftmaxRows {
	if version < 13 {
		return SoftmaxRows{r.Int("axis", 1), true}
	}
	return SoftmaxRows{r.Int("axis", -1), false}
}

// Of splits a shape as Around does, with the rows in the middle.
func (s SoftmaxRows) Of(shape tensor.Shape) (outer, along, inner int) {
	if outer, along, inner = Around(shape, s.axis); s.flattens {
		return outer, along * inner, 1
	}
	return outer, along, inner
}

func (s SoftmaxRows) shape(in []*graph.Fact) ([]graph.Shape, error) {
	if _, err := Axis(s.axis, len(in[0].Shape)); err != nil {
		return nil, err
	}
	return sameShape(in)
}

// eachRow returns the kernel that applies f to each row, whose elements are a step apart.
func eachRow[T tensor.Float](rows SoftmaxRows, f func(y, x []T, step int)) Run {
	return func(c *kernel.Context) error {
		x, y := tensor.Elements[T](c.Inputs[0]), tensor.Elements[T](c.Outputs[0])
		outer, along, inner := rows.Of(c.Inputs[0].Shape)
		inBlocks(c, outer*inner, along, func(first, end int) {
			for row := first; row < end; row++ {
				start, length := row/inner*along*inner+row%inner, (along-1)*inner+1
				f(y[start:][:length], x[start:][:length], inner)
			}
		})
		return nil
	}
}

func runSoftmax[T tensor.Float](rows SoftmaxRows, logarithm bool) Run {
	return eachRow(rows, func(y, x []T, step int) { softmaxRow(y, x, step, logarithm) })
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
