package ops

import (
	"fmt"
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(det) }

var det = Op{
	Name: "Det", Since: 11, T: Floats, Inputs: []Input{{Name: "X"}},
	Build: func(*Node) Operator {
		return Operator{
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				shape, batch := in[0].Shape, len(in[0].Shape)-2
				if batch < 0 || shape[batch].Differs(shape[batch+1]) {
					return nil, fmt.Errorf("input has shape %v, expected square matrices", shape)
				}
				return one(shape[:batch:batch])
			},
			Tile: func(in []*tensor.Tensor, _ []tensor.Shape) kernel.Work {
				_, side, _ := Around(in[0].Shape, -2)
				return kernel.Work{Scratch: 8 * side * side, Launch: determinants}
			},
		}
	},
}

func determinants(c *kernel.Context) error {
	count, side, _ := Around(c.Inputs[0].Shape, -2)
	square := tensor.As[float64](c.Scratch())
	c.Spend(count*side, len(square)/3)
	for i := 0; i < count && !c.Stopped(); i++ {
		tensor.Load(square, c.Inputs[0], i*len(square), 1)
		tensor.Store(c.Outputs[0], i, []float64{eliminate(c, square, side)})
	}
	return nil
}

// eliminate returns the determinant of a matrix, which it destroys, by Gauss's method with partial
// pivoting. The exponent is kept apart, since the product of the pivots may overflow on its way.
func eliminate(c *kernel.Context, square []float64, side int) float64 {
	fraction, exponent := 1.0, 0
	for column := 0; column < side && !c.Stopped(); column++ {
		rest := func(row int) []float64 { return square[row*side+column : (row+1)*side] }
		best := column
		for row := column + 1; row < side; row++ {
			if beats(math.Abs(rest(row)[0]), math.Abs(rest(best)[0]), true) {
				best = row
			}
		}
		pivot := rest(column)
		if best != column {
			for j, x := range rest(best) {
				rest(best)[j], pivot[j] = pivot[j], x
			}
			fraction = -fraction
		}
		if pivot[0] == 0 {
			return 0
		}
		var shift int
		fraction, shift = math.Frexp(fraction * pivot[0])
		exponent += shift
		for row := column + 1; row < side; row++ {
			below := rest(row)
			factor := below[0] / pivot[0]
			for j, x := range pivot {
				below[j] -= factor * x
			}
		}
	}
	return math.Ldexp(fraction, exponent)
}
