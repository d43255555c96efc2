package ops

import (
	"fmt"
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(localResponseNorm) }

var localResponseNorm = Op{
	Name: "LRN", Since: 1, T: Floats, Inputs: []Input{{Name: "X"}},
	Build: func(n *Node) Operator {
		n.Require("size")
		l := lrnAttrs{readPositive(n, "size", 1), float64(n.Float("alpha", 1e-4)), float64(n.Float("beta", 0.75)), float64(n.Float("bias", 1))}
		return Operator{
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				if len(in[0].Shape) < 2 {
					return nil, fmt.Errorf("the input has shape %v, expected rank 2 or more", in[0].Shape)
				}
				return one(in[0].Shape)
			},
			Run: byFloat(n.T, runLRN[float32], runLRN[float64])(l),
		}
	},
}

type lrnAttrs struct {
	size              int
	alpha, beta, bias float64
}

func runLRN[T tensor.Float](l lrnAttrs) Run {
	return func(c *kernel.Context) error {
		x, y := tensor.Elements[T](c.Inputs[0]), tensor.Elements[T](c.Outputs[0])
		batch, channels, area := Around(c.Inputs[0].Shape, 1)
		gain := l.alpha / float64(l.size)
		inStrips(c, batch*channels, area, l.size, func(s strip) {
			var squares [chunk]float64
			channel := s.row % channels
			for apart := -min(channel, (l.size-1)/2); apart <= min(channels-1-channel, l.size/2); apart++ {
				for j, element := range x[s.offset+apart*area:][:s.length] {
					squares[j] += float64(element) * float64(element)
				}
			}
			for j, sum := range squares[:s.length] {
				divisor := l.bias + gain*sum
				if l.beta == 0.75 { // Nearly every model has this power, and Pow would take most of the time.
					divisor = math.Sqrt(divisor * math.Sqrt(divisor))
				} else {
					divisor = math.Pow(divisor, l.beta)
				}
				y[s.offset+j] = T(float64(x[s.offset+j]) / divisor)
			}
		})
		return nil
	}
}
