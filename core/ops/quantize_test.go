package ops_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/tensor"
)

func u8s(s shape, elements ...uint8) *tensor.Tensor  { return tensor.Of(s, elements) }
func i8s(s shape, elements ...int8) *tensor.Tensor   { return tensor.Of(s, elements) }
func i32s(s shape, elements ...int32) *tensor.Tensor { return tensor.Of(s, elements) }

func codesOf(t tensor.Type, s shape, elements ...float64) *tensor.Tensor {
	return tensor.Narrow(t, s, elements)
}

func TestQuantizeLinear(t *testing.T) {
	const op = "QuantizeLinear"
	unit, grid := f32(nil, 1), f32(shape{2, 3}, 8, 8, 8, 16, 16, 16)
	to := func(t tensor.Type) attrs { return attrs{"output_dtype": int64(t)} }
	check(t, []example{
		{name: "rounds ties to even before it adds the zero point", op: op, in: tensors{f32(shape{4}, 1, 3, 5, -1), f32(nil, 2), u8s(nil, 1)},
			want: tensors{u8s(shape{4}, 1, 3, 3, 1)}},
		{name: "saturates, and takes NaN to the lowest code", op: op, in: tensors{f32(shape{5}, 1e20, -1e20, inf, -inf, nan), unit, i8s(nil, 3)},
			want: tensors{i8s(shape{5}, 127, -128, 127, -128, -128)}},
		{name: "gives uint8 by default", op: op, version: 10, in: tensors{i32s(shape{2}, -4, 300), f32(shape{1}, 2)}, want: tensors{u8s(shape{2}, 0, 150)}},
		{name: "divides in float32", op: op, in: tensors{f32(nil, 0.35), f32(nil, 0.1)}, want: tensors{u8s(nil, 4)}},
		{name: "divides in the type of the scale", op: op, attrs: to(tensor.Int16), in: tensors{f32(nil, 2049), codesOf(tensor.Float16, nil, 1)},
			want: tensors{tensor.Scalar[int16](2048)}},
		{name: "or in the given precision", op: op, attrs: to(tensor.Int16).With("precision", int64(tensor.Float32)),
			in: tensors{f32(nil, 2049), codesOf(tensor.Float16, nil, 1)}, want: tensors{tensor.Scalar[int16](2049)}},
		{name: "per axis", op: op, attrs: attrs{"axis": int64(0)}, in: tensors{grid, f32(shape{2}, 2, 8), u8s(shape{2}, 0, 10)},
			want: tensors{u8s(shape{2, 3}, 4, 4, 4, 12, 12, 12)}},
		{name: "per last axis", op: op, in: tensors{grid, f32(shape{3}, 1, 2, 4)}, want: tensors{u8s(shape{2, 3}, 8, 4, 2, 16, 8, 4)}},
		{name: "in blocks, of which the last is short", op: op, attrs: attrs{"axis": int64(-1), "block_size": int64(2)},
			in: tensors{grid, f32(shape{2, 2}, 1, 2, 4, 8)}, want: tensors{u8s(shape{2, 3}, 8, 8, 4, 4, 4, 2)}},
		{name: "to 4 bits", op: op, attrs: to(tensor.Int4), in: tensors{f32(shape{3}, -9, -1, 9), unit}, want: tensors{codesOf(tensor.Int4, shape{3}, -8, -1, 7)}},
		{name: "to 2 bits", op: op, attrs: to(tensor.Uint2), in: tensors{f32(shape{3}, -1, 2, 9), unit}, want: tensors{codesOf(tensor.Uint2, shape{3}, 0, 2, 3)}},
		{name: "to int32", op: op, attrs: to(tensor.Int32), in: tensors{f32(shape{2}, -3e9, 3e9), unit}, want: tensors{i32s(shape{2}, -1<<31, 1<<31-1)}},
		{name: "to float8", op: op, attrs: to(tensor.Float8E4M3FN), in: tensors{f32(shape{2}, 17.5, 1e4), unit},
			want: tensors{codesOf(tensor.Float8E4M3FN, shape{2}, 18, 448)}},
		{name: "empty", op: op, in: tensors{f32(shape{0, 2}), f32(shape{2}, 1, 2)}, want: tensors{u8s(shape{0, 2})}},

		{name: "a scale for another axis", op: op, in: tensors{grid, f32(shape{2}, 1, 2)}, err: "the scale has shape [2], expected one element or [3]"},
		{name: "too few blocks", op: op, attrs: attrs{"block_size": int64(2)}, in: tensors{grid, f32(shape{2, 1}, 1, 2)}, err: "expected one element or [2, 2]"},
		{name: "a negative block", op: op, attrs: attrs{"block_size": int64(-1)}, in: tensors{grid, unit}, err: "expected 0 or more"},
		{name: "no such axis", op: op, attrs: attrs{"axis": int64(2)}, in: tensors{grid, f32(shape{2}, 1, 2)}, err: "axis 2 is out of range"},
		{name: "zero points unlike the scale", op: op, in: tensors{grid, unit, u8s(shape{3}, 0, 0, 0)}, err: "the zero point has shape [3]"},
		{name: "two types for the output", op: op, attrs: to(tensor.Int8), in: tensors{grid, unit, u8s(nil, 0)}, err: "its zero point is uint8"},
		{name: "a type that holds no codes", op: op, attrs: to(tensor.Bool), in: tensors{grid, unit}, err: "its output_dtype is bool"},
	})
}

func TestQuantizeLinearOverflowsFloat8UnlessItSaturates(t *testing.T) {
	got, err := example{op: "QuantizeLinear", attrs: attrs{"output_dtype": int64(tensor.Float8E5M2), "saturate": int64(0)},
		in: tensors{f32(shape{2}, 1e6, -1e6), f32(nil, 1)}}.evaluate()
	require.NoError(t, err)
	assert.Equal(t, []float64{float64(inf), float64(-inf)}, tensor.Widen[float64](got[0]))
}

func TestDequantizeLinear(t *testing.T) {
	const op, long = "DequantizeLinear", 301
	check(t, []example{
		{name: "does not wrap around", op: op, in: tensors{i8s(shape{2}, -128, 127), f32(nil, 0.5), i8s(nil, 127)}, want: tensors{f32(shape{2}, -127.5, 0)}},
		{name: "a bias", op: op, attrs: attrs{"axis": int64(0)}, in: tensors{i32s(shape{2}, -100000, 3), f32(shape{2}, 0.5, 2)}, want: tensors{f32(shape{2}, -50000, 6)}},
		{name: "blocks along an outer axis", op: op, attrs: attrs{"axis": int64(0), "block_size": int64(2)},
			in:   tensors{codesOf(tensor.Uint4, shape{3, 2}, 1, 2, 3, 4, 5, 15), f32(shape{2, 2}, 1, 2, 3, 4), codesOf(tensor.Uint4, shape{2, 2}, 0, 1, 2, 3)},
			want: tensors{f32(shape{3, 2}, 1, 2, 3, 6, 9, 48)}},
		{name: "a scale that changes within a chunk", op: op, attrs: attrs{"axis": int64(0)},
			in:   tensors{codesOf(tensor.Int2, shape{2, long}, slices.Repeat([]float64{-2}, 2*long)...), f32(shape{2}, 1, 3)},
			want: tensors{f32(shape{2, long}, slices.Concat(slices.Repeat([]float32{-2}, long), slices.Repeat([]float32{-6}, long))...)}},
		{name: "gives the type of the scale", op: op, in: tensors{u8s(nil, 3), codesOf(tensor.BFloat16, nil, 2)}, want: tensors{codesOf(tensor.BFloat16, nil, 6)}},
		{name: "or the one that it names", op: op, attrs: attrs{"output_dtype": int64(tensor.Float32)},
			in: tensors{codesOf(tensor.Float4E2M1, shape{2}, 0.5, -6), codesOf(tensor.Float8E8M0, nil, 4)}, want: tensors{f32(shape{2}, 2, -24)}},

		{name: "a scale of no output's type", op: op, in: tensors{u8s(nil, 3), codesOf(tensor.Float8E8M0, nil, 4)}, err: "its output_dtype is float8e8m0"},
		{name: "a zero point of another type", op: op, in: tensors{u8s(nil, 3), f32(nil, 1), i8s(nil, 0)}, err: "is int8, expected uint8"},
	})
}

func TestDynamicQuantizeLinear(t *testing.T) {
	const op = "DynamicQuantizeLinear"
	check(t, []example{
		{name: "spans the elements", op: op, in: tensors{f32(shape{3}, -10, 3, 500)}, want: tensors{u8s(shape{3}, 0, 7, 255), f32(nil, 2), u8s(nil, 5)}},
		{name: "and 0", op: op, in: tensors{f32(shape{2}, -255, -5)}, want: tensors{u8s(shape{2}, 0, 250), f32(nil, 1), u8s(nil, 255)}},
		{name: "all zeros", op: op, in: tensors{f32(shape{1}, 0)}, want: tensors{u8s(shape{1}, 0), f32(nil, 1.0/255), u8s(nil, 0)}},
		{name: "empty", op: op, in: tensors{f32(shape{0})}, want: tensors{u8s(shape{0}), f32(nil, 1.0/255), u8s(nil, 0)}},
		{name: "only its codes", op: op, in: tensors{f32(shape{2}, 0, 1)}, want: tensors{u8s(shape{2}, 0, 255)}},
	})
}
