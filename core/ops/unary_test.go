package ops_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func floatList(elements ...float32) *tensor.Tensor { return tensor.Vector(elements...) }

func TestUnary(t *testing.T) {
	check(t, []example{
		{name: "Abs", op: "Abs", in: tensors{floatList(-2, 3, -inf, nan)}, want: tensors{floatList(2, 3, inf, nan)}},
		{name: "Abs keeps every bit of an int64", op: "Abs", in: tensors{list(1-math.MaxInt64, 2)}, want: tensors{list(math.MaxInt64-1, 2)}},
		{name: "Abs leaves the unsigned be", op: "Abs", in: tensors{tensor.Vector[uint64](math.MaxUint64)}, want: tensors{tensor.Vector[uint64](math.MaxUint64)}},
		{name: "Neg of a scalar", op: "Neg", in: tensors{f32(shape{}, 2)}, want: tensors{f32(shape{}, -2)}},
		{name: "Neg wraps around", op: "Neg", in: tensors{tensor.Vector[int8](-128, 5)}, want: tensors{tensor.Vector[int8](-128, -5)}},
		{name: "Sign passes NaN on", op: "Sign", in: tensors{floatList(-0.5, 0, inf, nan)}, want: tensors{floatList(-1, 0, 1, nan)}},
		{name: "Sign sees the high bits of an int64", op: "Sign", in: tensors{list(math.MinInt64, 0, 1<<32)}, want: tensors{list(-1, 0, 1)}},
		{name: "Sign of the unsigned is not negative", op: "Sign", in: tensors{tensor.Vector[uint64](1<<63, 0)}, want: tensors{tensor.Vector[uint64](1, 0)}},
		{name: "Sqrt of a negative is NaN", op: "Sqrt", in: tensors{floatList(9, -1)}, want: tensors{floatList(3, nan)}},
		{name: "Reciprocal of 0 is infinite", op: "Reciprocal", in: tensors{floatList(-4, 0)}, want: tensors{floatList(-0.25, inf)}},
		{name: "Exp overflows to infinity", op: "Exp", in: tensors{floatList(1, -inf, 100)}, want: tensors{floatList(math.E, 0, inf)}},
		{name: "Exp of an empty tensor is empty", op: "Exp", in: tensors{ramp(2, 0)}, want: tensors{ramp(2, 0)}},
		{name: "Log", op: "Log", in: tensors{tensor.Vector(math.E, 0, -1)}, want: tensors{tensor.Vector(1, math.Inf(-1), math.NaN())}},
		{name: "Sin", op: "Sin", in: tensors{floatList(0, math.Pi/6)}, want: tensors{floatList(0, 0.5)}},
		{name: "Cos", op: "Cos", in: tensors{floatList(0, math.Pi/3)}, want: tensors{floatList(1, 0.5)}},
		{name: "Tanh", op: "Tanh", in: tensors{floatList(math.Ln2, -inf)}, want: tensors{floatList(0.6, -1)}},
		{name: "Erf", op: "Erf", in: tensors{floatList(1/math.Sqrt2, -inf)}, want: tensors{floatList(0.6826895, -1)}},
		{name: "Floor", op: "Floor", in: tensors{floatList(-1.5, 1.5)}, want: tensors{floatList(-2, 1)}},
		{name: "Ceil", op: "Ceil", in: tensors{floatList(-1.5, 1.5)}, want: tensors{floatList(-1, 2)}},
		{name: "Round takes halves to even", op: "Round", in: tensors{floatList(0.5, 1.5, -2.5, 2.6)}, want: tensors{floatList(0, 2, -2, 3)}},
		{name: "Tan", op: "Tan", in: tensors{floatList(0.5, nan)}, want: tensors{floatList(0.5463025, nan)}},
		{name: "Asin", op: "Asin", in: tensors{floatList(0.5, nan)}, want: tensors{floatList(0.5235988, nan)}},
		{name: "Acos", op: "Acos", in: tensors{floatList(0.5, nan)}, want: tensors{floatList(1.0471976, nan)}},
		{name: "Atan", op: "Atan", in: tensors{floatList(0.5, nan)}, want: tensors{floatList(0.4636476, nan)}},
		{name: "Sinh", op: "Sinh", in: tensors{floatList(0.5, nan)}, want: tensors{floatList(0.5210953, nan)}},
		{name: "Cosh", op: "Cosh", in: tensors{floatList(0.5, nan)}, want: tensors{floatList(1.1276260, nan)}},
		{name: "Asinh", op: "Asinh", in: tensors{floatList(0.5, nan)}, want: tensors{floatList(0.4812118, nan)}},
		{name: "Acosh", op: "Acosh", in: tensors{floatList(2, nan)}, want: tensors{floatList(1.3169579, nan)}},
		{name: "Atanh", op: "Atanh", in: tensors{floatList(0.5, nan)}, want: tensors{floatList(0.5493061, nan)}},

		{name: "Sqrt takes no integers", op: "Sqrt", in: tensors{list(4)}, err: "input 0 (X) is int64, expected one of [float32, float64]"},
	})
}

func TestNegFollowsSizes(t *testing.T) {
	assert.Equal(t, "[-1*n, -3]", graph.Shape(infer(t, "Neg", nil, sizesFact("n", 3)).Elems).String())
}
