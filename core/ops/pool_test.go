package ops_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestMaxPool(t *testing.T) {
	two, square := attrs{"kernel_shape": []int64{2}}, attrs{"kernel_shape": []int64{2, 2}}
	ceil := two.With("strides", []int64{2}).With("ceil_mode", int64(1))
	check(t, []example{
		{name: "indices count through the planes", op: "MaxPool", attrs: square, in: tensors{ramp(1, 2, 2, 3)}, want: tensors{f32(shape{1, 2, 1, 2}, 4, 5, 10, 11), i64(shape{1, 2, 1, 2}, 4, 5, 10, 11)}},
		{
			name: "storage_order counts a plane by columns", op: "MaxPool", attrs: square.With("storage_order", int64(1)),
			in: tensors{ramp(1, 2, 2, 3)}, want: tensors{f32(shape{1, 2, 1, 2}, 4, 5, 10, 11), i64(shape{1, 2, 1, 2}, 3, 5, 9, 11)},
		},
		{name: "the first of equals wins", op: "MaxPool", attrs: two, in: tensors{f32(shape{1, 1, 2}, -inf, -inf)}, want: tensors{f32(shape{1, 1, 1}, -inf), i64(shape{1, 1, 1}, 0)}},
		{name: "NaN passes through", op: "MaxPool", attrs: two, in: tensors{f32(shape{1, 1, 3}, 1, nan, 2)}, want: tensors{f32(shape{1, 1, 2}, nan, nan), i64(shape{1, 1, 2}, 1, 1)}},
		{name: "padding never wins", op: "MaxPool", attrs: two.With("pads", []int64{2, 1}), in: tensors{f32(shape{1, 1, 1}, -5)}, want: tensors{f32(shape{1, 1, 3}, -inf, -5, -5), i64(shape{1, 1, 3}, -1, 0, 0)}},
		{name: "dilations skip elements", op: "MaxPool", attrs: two.With("dilations", []int64{2}), in: tensors{f32(shape{1, 1, 3}, 1, 9, 2)}, want: tensors{f32(shape{1, 1, 1}, 2)}},
		{name: "ceil_mode keeps a partial window", op: "MaxPool", attrs: ceil, in: tensors{ramp(1, 1, 5)}, want: tensors{f32(shape{1, 1, 3}, 1, 3, 4)}},
		{name: "ceil_mode starts no window in the end padding", op: "MaxPool", attrs: ceil.With("pads", []int64{0, 1}), in: tensors{ramp(1, 1, 4)}, want: tensors{f32(shape{1, 1, 2}, 1, 3)}},
		{name: "int8", op: "MaxPool", attrs: two, in: tensors{tensor.Of(shape{1, 1, 2}, []int8{-7, -3})}, want: tensors{tensor.Of(shape{1, 1, 1}, []int8{-3})}},
		{name: "an empty batch is empty", op: "MaxPool", attrs: two, in: tensors{ramp(0, 1, 3)}, want: tensors{ramp(0, 1, 2)}},
		{name: "GlobalMaxPool", op: "GlobalMaxPool", in: tensors{f32(shape{1, 2, 2, 1}, -2, -1, nan, 3)}, want: tensors{f32(shape{1, 2, 1, 1}, -1, nan)}},
		{name: "GlobalMaxPool of an empty plane", op: "GlobalMaxPool", in: tensors{ramp(1, 1, 0)}, want: tensors{f32(shape{1, 1, 1}, -inf)}},

		{name: "kernel_shape is required", op: "MaxPool", in: tensors{ramp(1, 1, 3)}, err: `"kernel_shape" is missing`},
		{name: "the kernel must suit the rank", op: "MaxPool", attrs: square, in: tensors{ramp(1, 1, 3)}, err: "do not suit the spatial sizes [3]"},
		{name: "there is a spatial axis", op: "MaxPool", attrs: two, in: tensors{ramp(3)}, err: "the input has shape [3], expected batch, channels and"},
	})
}

func TestAveragePool(t *testing.T) {
	padded := attrs{"kernel_shape": []int64{3}, "strides": []int64{2}, "pads": []int64{1, 1}, "ceil_mode": int64(1)}
	square := attrs{"kernel_shape": []int64{2, 2}}
	check(t, []example{
		{name: "two axes", op: "AveragePool", attrs: square, in: tensors{ramp(2, 1, 2, 3)}, want: tensors{f32(shape{2, 1, 1, 2}, 2, 3, 8, 9)}},
		{name: "padding does not count", op: "AveragePool", attrs: padded, in: tensors{ramp(1, 1, 4)}, want: tensors{f32(shape{1, 1, 3}, 0.5, 2, 3)}},
		{name: "padding counts on request, but never the overhang", op: "AveragePool", attrs: padded.With("count_include_pad", int64(1)), in: tensors{ramp(1, 1, 4)}, want: tensors{f32(shape{1, 1, 3}, 1.0/3, 2, 1.5)}},
		{name: "each axis has its own count", op: "AveragePool", attrs: square.With("auto_pad", "SAME_UPPER"), in: tensors{ramp(1, 1, 2, 2)}, want: tensors{f32(shape{1, 1, 2, 2}, 1.5, 2, 2.5, 3)}},
		{name: "dilations skip elements", op: "AveragePool", attrs: square.With("dilations", []int64{1, 2}), in: tensors{f32(shape{1, 1, 2, 3}, 1, 99, 2, 3, 99, 6)}, want: tensors{f32(shape{1, 1, 1, 1}, 3)}},
		{name: "an empty axis stays empty", op: "AveragePool", attrs: square.With("auto_pad", "SAME_UPPER"), in: tensors{ramp(1, 1, 0, 3)}, want: tensors{ramp(1, 1, 0, 3)}},
		{name: "GlobalAveragePool", op: "GlobalAveragePool", in: tensors{ramp(2, 2, 2, 2)}, want: tensors{f32(shape{2, 2, 1, 1}, 1.5, 5.5, 9.5, 13.5)}},

		{name: "the kernel must fit", op: "AveragePool", attrs: square, in: tensors{ramp(1, 1, 1, 3)}, err: "kernel [2, 2] does not fit in the spatial sizes [1, 3]"},
		{name: "GlobalAveragePool needs a spatial axis", op: "GlobalAveragePool", in: tensors{ramp(2, 2)}, err: "at least one spatial axis"},
	})
}

func TestPoolsKeepSymbolicSizes(t *testing.T) {
	x, ceil := symbolic("batch", 8, "length"), attrs{"kernel_shape": []int64{2}, "strides": []int64{2}, "ceil_mode": int64(1)}
	assert.True(t, infer(t, "MaxPool", ceil, x).SameShape(infer(t, "Conv", attrs{"strides": []int64{2}}, x, symbolic(8, 8, 1))))
	assert.Equal(t, "[batch, 8, 1]", infer(t, "GlobalAveragePool", nil, x).Shape.String())
}

func TestLpPools(t *testing.T) {
	x, pairs := f32(shape{1, 1, 4}, 3, -4, 0, -2), attrs{"kernel_shape": []int64{2}}
	check(t, []example{
		{name: "the norm is Euclidean by default", op: "LpPool", attrs: pairs, in: tensors{x}, want: tensors{f32(shape{1, 1, 3}, 5, 4, 2)}},
		{
			name: "an odd order takes magnitudes, and an overhang adds nothing", op: "LpPool",
			attrs: attrs{"kernel_shape": []int64{3}, "strides": []int64{3}, "ceil_mode": int64(1), "p": int64(1)}, in: tensors{x}, want: tensors{f32(shape{1, 1, 2}, 7, 2)},
		},
		{name: "GlobalLpPool takes the plane", op: "GlobalLpPool", attrs: attrs{"p": int64(1)}, in: tensors{x}, want: tensors{f32(shape{1, 1, 1}, 9)}},
		{name: "the order is a float in opset 1", op: "GlobalLpPool", version: 1, attrs: attrs{"p": float32(0.5)}, in: tensors{f32(shape{1, 1, 2}, 1, 4)}, want: tensors{f32(shape{1, 1, 1}, 9)}},
		{name: "the order is positive", op: "LpPool", attrs: pairs.With("p", int64(0)), in: tensors{x}, err: `"p" is 0`},
	})
}
