package ops

import (
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(
		numberFunction("Abs", 1, math.Abs, magnitude[int64], magnitude[uint64]),
		numberFunction("Sign", 9, signum[float64], signum[int64], signum[uint64]),
		floatFunction("Sqrt", 1, math.Sqrt),
		floatFunction("Reciprocal", 1, func(x float64) float64 { return 1 / x }),
		floatFunction("Exp", 1, math.Exp),
		floatFunction("Log", 1, math.Log),
		floatFunction("Sin", 7, math.Sin),
		floatFunction("Cos", 7, math.Cos),
		floatFunction("Tan", 7, math.Tan),
		floatFunction("Asin", 7, math.Asin),
		floatFunction("Acos", 7, math.Acos),
		floatFunction("Atan", 7, math.Atan),
		floatFunction("Sinh", 9, math.Sinh),
		floatFunction("Cosh", 9, math.Cosh),
		floatFunction("Tanh", 1, math.Tanh),
		floatFunction("Asinh", 9, math.Asinh),
		floatFunction("Acosh", 9, math.Acosh),
		floatFunction("Atanh", 9, math.Atanh),
		unary("Erf", 9, Numbers, func(*Node) Run { return mapEach(math.Erf) }),
		floatFunction("Floor", 1, math.Floor),
		floatFunction("Ceil", 1, math.Ceil),
		floatFunction("Round", 11, math.RoundToEven),
		neg,
	)
}

// unary defines an elementwise operator of one input by the kernel that it builds for a node.
func unary(name graph.Op, since int, types Types, build func(n *Node) Run) Op {
	return Op{
		Name: name, Since: since, T: types, Inputs: []Input{{Name: "X"}}, Form: Elementwise,
		Build: func(n *Node) Operator { return Operator{Shape: sameShape, Run: build(n)} },
	}
}

func floatFunction(name graph.Op, since int, f func(x float64) float64) Op {
	return unary(name, since, Floats, func(*Node) Run { return mapEach(f) })
}

func numberFunction(
	name graph.Op, since int,
	float func(x float64) float64, signed func(x int64) int64, unsigned func(x uint64) uint64,
) Op {
	return unary(name, since, Numbers, func(n *Node) Run {
		return byWide(n.T, mapEach(float), mapEach(signed), mapEach(unsigned))
	})
}

func magnitude[W int64 | uint64](x W) W {
	if x < 0 {
		return -x
	}
	return x
}

func signum[W tensor.Wide](x W) W {
	switch unit := W(1); {
	case x > 0:
		return unit
	case x < 0:
		return -unit
	}
	return x // zero or NaN
}

var neg = Op{
	Name: "Neg", Since: 1, T: Floats | Signed, Inputs: []Input{{Name: "X"}}, Form: Elementwise,
	Build: func(n *Node) Operator {
		return Operator{
			Shape: sameShape,
			Run:   byWide(n.T, mapEach(negated[float64]), mapEach(negated[int64]), nil),
			Elems: mapElems(func(x []graph.Dim) graph.Dim { return graph.Fixed(0).Sub(x[0]) }),
		}
	},
}

func negated[W tensor.Wide](x W) W { return -x }
