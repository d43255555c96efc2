package ops

import (
	"fmt"
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(distances) }

// distances gives the distance of each row of A from each row of B. It sums squared differences: a
// product of the matrices would be faster, but cancels where rows are close and far from zero.
var distances = Op{
	Name: "com.microsoft.CDist", Since: 1, T: Floats, Inputs: []Input{{Name: "A"}, {Name: "B"}},
	Build: func(n *Node) Operator {
		root := n.Choice("metric", "sqeuclidean", "euclidean") == "euclidean"
		return Operator{
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				a, b := in[0].Shape, in[1].Shape
				if len(a) != 2 || len(b) != 2 || a[1].Differs(b[1]) {
					return nil, fmt.Errorf("cannot compare the rows of %v with those of %v", a, b)
				}
				return one(graph.Shape{a[0], b[0]})
			},
			Run: byFloat(n.T, runDistances[float32], runDistances[float64])(root),
		}
	},
}

func runDistances[T tensor.Float](root bool) Run {
	return func(c *kernel.Context) error {
		a, b, y := tensor.Elements[T](c.Inputs[0]), tensor.Elements[T](c.Inputs[1]), tensor.Elements[T](c.Outputs[0])
		shape, length := c.Outputs[0].Shape, c.Inputs[0].Shape[1]
		inStrips(c, shape[0], shape[1], length, func(s strip) {
			row, out := a[s.row*length:][:length], y[s.offset:][:s.length]
			other := func(i int) []T { return b[(s.column+min(i, s.length-1))*length:] }
			for i := 0; i < len(out); i += 4 {
				var sums [4]T
				sums[0], sums[1], sums[2], sums[3] = squaredDistances(row, other(i), other(i+1), other(i+2), other(i+3))
				copy(out[i:], sums[:])
			}
			for i := 0; root && i < len(out); i++ {
				out[i] = T(math.Sqrt(float64(out[i])))
			}
		})
		return nil
	}
}

// squaredDistances takes four rows at once, so that an addition need not wait for the one before.
func squaredDistances[T tensor.Float](a, b0, b1, b2, b3 []T) (s0, s1, s2, s3 T) {
	b0, b1, b2, b3 = b0[:len(a)], b1[:len(a)], b2[:len(a)], b3[:len(a)]
	for i, x := range a {
		d0, d1, d2, d3 := b0[i]-x, b1[i]-x, b2[i]-x, b3[i]-x
		s0, s1, s2, s3 = s0+d0*d0, s1+d1*d1, s2+d2*d2, s3+d3*d3
	}
	return s0, s1, s2, s3
}
