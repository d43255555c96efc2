package ops

import (
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(
		numberFunction("Relu", 1, rectified[float64], rectified[int64], rectified[uint64]),
		floatFunction("Sigmoid", 1, logistic),
		floatFunction("HardSwish", 14, func(x float64) float64 { return x * hardLogistic(x, 1.0/6, 0.5) }),
		floatFunction("Softplus", 1, softplus),
		floatFunction("Softsign", 1, softsign),
		floatFunction("Mish", 18, func(x float64) float64 { return x * math.Tanh(softplus(x)) }),
		elu, selu, celu, thresholdedRelu, leakyRelu, pRelu, hardSigmoid, gelu, swish, shrink, clip,
	)
}

func rectified[W tensor.Wide](x W) W { return max(x, 0) }

func leaky[W tensor.Wide](x, slope W) W {
	if x < 0 {
		return x * slope
	}
	return x
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func hardLogistic(x, alpha, beta float64) float64 { return max(0, min(1, alpha*x+beta)) }

func softsign(x float64) float64 { return x / (1 + math.Abs(x)) }

func softplus(x float64) float64 { return logAddExp(x, 0) }

// exponentialBelowZero returns the kernel of the Elu family, whose members differ in these factors.
func exponentialBelowZero(gamma, alpha, width float64) Run {
	return mapEach(func(x float64) float64 {
		if x < 0 {
			return gamma * alpha * math.Expm1(x/width)
		}
		return gamma * x
	})
}

var elu = unary("Elu", 1, Floats, func(n *Node) Run {
	return exponentialBelowZero(1, float64(n.Float("alpha", 1)), 1)
})

var selu = unary("Selu", 1, Floats, func(n *Node) Run {
	gamma, alpha := float32(1.05070102), float32(1.67326319)
	if n.Version < 6 {
		gamma, alpha = 1.0507, 1.6732
	}
	return exponentialBelowZero(float64(n.Float("gamma", gamma)), float64(n.Float("alpha", alpha)), 1)
})

var celu = unary("Celu", 12, Floats, func(n *Node) Run {
	alpha := float64(n.Float("alpha", 1))
	if alpha == 0 {
		n.Failf(`attribute "alpha" is 0, and Celu divides by it`)
	}
	return exponentialBelowZero(1, alpha, alpha)
})

var thresholdedRelu = unary("ThresholdedRelu", 10, Floats, func(n *Node) Run {
	alpha := float64(n.Float("alpha", 1))
	return mapEach(func(x float64) float64 {
		if x > alpha {
			return x
		}
		return 0
	})
})

var leakyRelu = unary("LeakyRelu", 1, Floats, func(n *Node) Run {
	alpha := float64(n.Float("alpha", 0.01))
	return mapEach(func(x float64) float64 { return leaky(x, alpha) })
})

var pRelu = Op{
	Name: "PRelu", Since: 7, T: Numbers, Inputs: []Input{{Name: "X"}, {Name: "slope"}}, Form: Elementwise,
	Build: func(n *Node) Operator {
		return Operator{
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				if err := broadcastsTo("slope", in[1].Shape, in[0].Shape); err != nil {
					return nil, err
				}
				return sameShape(in)
			},
			Run: byWide(n.T, foldEach(leaky[float64]), foldEach(leaky[int64]), foldEach(leaky[uint64])),
		}
	},
}

var hardSigmoid = unary("HardSigmoid", 1, Floats, func(n *Node) Run {
	alpha, beta := float64(n.Float("alpha", 0.2)), float64(n.Float("beta", 0.5))
	return mapEach(func(x float64) float64 { return hardLogistic(x, alpha, beta) })
})

// Both forms avoid adding 1 to what is nearly -1, which would lose the negative tail.
var gelu = unary("Gelu", 20, Floats, func(n *Node) Run {
	if n.Choice("approximate", "none", "tanh") == "none" {
		return mapEach(func(x float64) float64 { return x / 2 * math.Erfc(-x/math.Sqrt2) })
	}
	// (1 + tanh(y)) / 2 is logistic(2y).
	return mapEach(func(x float64) float64 { return x * logistic(2*math.Sqrt2/math.SqrtPi*(x+0.044715*x*x*x)) })
})

var swish = unary("Swish", 24, Floats, func(n *Node) Run {
	alpha := float64(n.Float("alpha", 1))
	return mapEach(func(x float64) float64 { return x * logistic(alpha*x) })
})

var shrink = unary("Shrink", 9, Numbers, func(n *Node) Run {
	bias, lambda := float64(n.Float("bias", 0)), float64(n.Float("lambd", 0.5))
	if Floats.Has(n.T) || bias != math.Trunc(bias) {
		return shrinking(bias, lambda)
	}
	return byWide(n.T, nil, shrinking(int64(bias), lambda), shrinking(uint64(int64(bias)), lambda))
})

func shrinking[W tensor.Wide](bias W, lambda float64) Run {
	return mapEach(func(x W) W {
		switch {
		case float64(x) < -lambda:
			return x + bias
		case float64(x) > lambda:
			return x - bias
		}
		return 0
	})
}

var clip = Op{
	Name: "Clip", Since: 11, T: Numbers, Form: Elementwise,
	Inputs: []Input{{Name: "input"}, {Name: "min", Optional: true}, {Name: "max", Optional: true}},
	Build: func(n *Node) Operator {
		return Operator{
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				if err := holdOneElement(in[1:], "min", "max"); err != nil {
					return nil, err
				}
				return sameShape(in)
			},
			Run: byWide(n.T,
				clipWithin(math.Inf(-1), math.Inf(1)),
				clipWithin[int64](math.MinInt64, math.MaxInt64),
				clipWithin[uint64](0, math.MaxUint64)),
		}
	},
}

// clipWithin returns the kernel of Clip, given the bounds that stand for absent ones.
func clipWithin[W tensor.Wide](lowest, highest W) Run {
	return func(c *kernel.Context) error {
		low, high := elementOr(c.Input(1), lowest), elementOr(c.Input(2), highest)
		return mapChunks(c.Outputs[0], c.Inputs[:1], func(out []W, in [][]W) error {
			for i, x := range in[0] {
				out[i] = min(max(x, low), high)
			}
			return nil
		})
	}
}
