package ops_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func TestConstants(t *testing.T) {
	check(t, []example{
		{name: "Constant of a tensor", op: "Constant", attrs: attrs{"value": ramp(2, 3)}, want: tensors{ramp(2, 3)}},
		{name: "Constant of a float", op: "Constant", attrs: attrs{"value_float": float32(2)}, want: tensors{f32(shape{}, 2)}},
		{name: "Constant of floats", op: "Constant", attrs: attrs{"value_floats": []float32{0, 1}}, want: tensors{ramp(2)}},
		{name: "Constant of an int", op: "Constant", attrs: attrs{"value_int": int64(math.MinInt64)}, want: tensors{i64(shape{}, math.MinInt64)}},
		{name: "Constant of ints", op: "Constant", attrs: attrs{"value_ints": []int64{4, 5}}, want: tensors{list(4, 5)}},
		{name: "Constant of no ints", op: "Constant", attrs: attrs{"value_ints": []int64{}}, want: tensors{list()}},
		{name: "Constant of a string", op: "Constant", attrs: attrs{"value_string": "a"}, want: tensors{spelled("a").Reshaped(shape{})}},
		{name: "Constant of strings", op: "Constant", attrs: attrs{"value_strings": []string{"a", ""}}, want: tensors{spelled("a", "")}},
		{name: "Constant of what was sparse", op: "Constant", attrs: attrs{"sparse_value": ramp(2)}, want: tensors{ramp(2)}},
		{name: "Constant of packed", op: "Constant", attrs: attrs{"value": vectorOf(tensor.Uint2, 3)}, want: tensors{vectorOf(tensor.Uint2, 3)}},
		{name: "ConstantOfShape of packed", op: "ConstantOfShape", attrs: attrs{"value": vectorOf(tensor.Int4, -3)}, in: tensors{list(3)}, want: tensors{vectorOf(tensor.Int4, -3, -3, -3)}},
		{name: "ConstantOfShape gives float zeros", op: "ConstantOfShape", in: tensors{list(1, 2)}, want: tensors{f32(shape{1, 2}, 0, 0)}},
		{name: "ConstantOfShape takes the type of its value", op: "ConstantOfShape", attrs: attrs{"value": list(7)}, in: tensors{list(3)}, want: tensors{list(7, 7, 7)}},
		{name: "ConstantOfShape of no sizes is a scalar", op: "ConstantOfShape", in: tensors{list()}, want: tensors{ramp()}},
		{name: "ConstantOfShape may be empty", op: "ConstantOfShape", in: tensors{list(2, 0)}, want: tensors{ramp(2, 0)}},

		{name: "Constant needs a value", op: "Constant", err: `attribute "value" is missing`},
		{name: "Constant takes one value", op: "Constant", attrs: attrs{"value": ramp(1), "value_int": int64(1)}, err: `attribute "value" is not supported`},
		{name: "Constant names a type that it lacks", op: "Constant", attrs: attrs{"value": &tensor.Tensor{Type: 14}}, err: `"value" is complex64`},
		{name: "ConstantOfShape takes one element", op: "ConstantOfShape", attrs: attrs{"value": list()}, in: tensors{list(1)}, err: "has shape [0], expected one element"},
		{name: "ConstantOfShape refuses a negative size", op: "ConstantOfShape", in: tensors{list(2, -1)}, err: "the shape is [2, -1], expected nothing negative"},
		{name: "ConstantOfShape refuses a size that overflows", op: "ConstantOfShape", in: tensors{list(1<<32, 1<<32)}, err: "too large"},
	})
}

func rangeOf[T tensor.Number](start, limit, delta T) tensors {
	return tensors{tensor.Scalar(start), tensor.Scalar(limit), tensor.Scalar(delta)}
}

func TestRange(t *testing.T) {
	check(t, []example{
		{name: "stops short of its limit", op: "Range", in: rangeOf[int64](3, 9, 3), want: tensors{list(3, 6)}},
		{name: "counts down", op: "Range", in: rangeOf[int32](10, 5, -2), want: tensors{tensor.Vector[int32](10, 8, 6)}},
		{name: "is empty if it leads away", op: "Range", in: rangeOf[int64](5, 0, 1), want: tensors{list()}},
		{name: "of floats is empty if it leads away", op: "Range", in: rangeOf(0, inf, -1), want: tensors{ramp(0)}},
		{name: "takes fractions", op: "Range", in: rangeOf[float32](1, 2.1, 0.5), want: tensors{floatList(1, 1.5, 2)}},
		{name: "runs past one chunk", op: "Range", in: rangeOf[float32](0, 700, 1), want: tensors{ramp(700)}},
		{name: "spans every int64", op: "Range", in: rangeOf[int64](math.MinInt64, math.MaxInt64, math.MaxInt64), want: tensors{list(math.MinInt64, -1, math.MaxInt64-1)}},
		{name: "takes the least delta", op: "Range", in: rangeOf[int64](math.MaxInt64, math.MinInt64, math.MinInt64), want: tensors{list(math.MaxInt64, -1)}},
		{name: "takes vectors of one element", op: "Range", in: tensors{list(0), list(2), list(1)}, want: tensors{list(0, 1)}},

		{name: "needs a delta", op: "Range", in: rangeOf[int64](0, 1, 0), err: "delta is 0"},
		{name: "refuses a length that overflows", op: "Range", in: rangeOf[int64](math.MinInt64, math.MaxInt64, 1), err: "too large"},
		{name: "refuses an infinite limit", op: "Range", in: rangeOf(0, inf, 1), err: "too large"},
		{name: "refuses NaN", op: "Range", in: rangeOf(0, nan, 1), err: "from 0 to NaN by 1 has no length"},
		{name: "takes single figures", op: "Range", in: tensors{list(0), list(), list(1)}, err: "limit has shape [0], expected one element"},
	})
}

func TestGeneratorsKeepSymbolicSizes(t *testing.T) {
	assert.Equal(t, "[batch, 3]", infer(t, "ConstantOfShape", nil, sizesFact("batch", 3)).Shape.String())
	for want, figures := range map[string][3]any{
		"[n]":         {0, "n", 1},
		"[new]":       {"past", graph.Named("past").Add(graph.Named("new")), 1},
		"[⌊(n+1)/2⌋]": {"n", 0, -2},
		"[?]":         {1, "n", 1},
	} {
		assert.Equal(t, want, infer(t, "Range", nil, sizesFact(figures[0]), sizesFact(figures[1]), sizesFact(figures[2])).Shape.String())
	}
}
