package expand_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestUpsampleAndCenterCropPad(t *testing.T) {
	x, square := f32(shape{1, 1, 1, 2}, 0, 4), f32(shape{2, 2}, 1, 2, 3, 4)
	row := func(elements ...float32) tensors { return tensors{f32(shape{1, 1, 1, len(elements)}, elements...)} }
	check(t, []example{
		{name: "nearest rounds down", op: "Upsample", version: 9, in: tensors{x, tensor.Vector[float32](1, 1, 1, 3)}, want: row(0, 0, 0, 4, 4, 4)},
		{name: "linear starts at the first element", op: "Upsample", version: 7, attrs: attrs{"mode": "linear", "scales": []float32{1, 1, 1, 2}}, in: tensors{x}, want: row(0, 2, 4, 4)},
		{name: "opset 1 names two scales", op: "Upsample", version: 1, attrs: attrs{"mode": "bilinear", "height_scale": float32(1), "width_scale": float32(2)}, in: tensors{x}, want: row(0, 2, 4, 4)},
		{name: "the end takes the odd element", op: "CenterCropPad", in: tensors{square, tensor.Vector[int32](1, 5)}, want: tensors{f32(shape{1, 5}, 0, 1, 2, 0, 0)}},
		{name: "other axes stay", op: "CenterCropPad", attrs: attrs{"axes": []int64{-1}}, in: tensors{square, tensor.Vector[int64](1)}, want: tensors{f32(shape{2, 1}, 1, 3)}},

		{name: "each axis has a size", op: "CenterCropPad", in: tensors{square, tensor.Vector[int64](1)}, err: "a size for each axis"},
	})
}

func TestDeformConv(t *testing.T) {
	x, digits, offset := f32(shape{1, 1, 3}, 2, 4, 6), f32(shape{1, 1, 2}, 10, 1), f32(shape{1, 2, 2}, 0.5, -1, 0, 0.5)
	check(t, []example{
		{name: "taps move, and read zeros outside", op: "DeformConv", in: tensors{x, digits, offset}, want: tensors{f32(shape{1, 1, 2}, 34, 23)}},
		{name: "the mask weighs them", op: "DeformConv", in: tensors{x, digits, offset, tensor.Vector[float32](100), f32(shape{1, 2, 2}, 1, 0, 0, 2)}, want: tensors{f32(shape{1, 1, 2}, 130, 106)}},
		{
			name: "each group has offsets, first axis first", op: "DeformConv", attrs: attrs{"group": 2, "offset_group": 2, "strides": []int64{2, 2}},
			in:   tensors{f32(shape{1, 2, 2, 2}, 1, 2, 3, 4, 5, 6, 7, 8), f32(shape{2, 1, 1, 1}, 1, 10), f32(shape{1, 4, 1, 1}, 1, 0, 0, 1)},
			want: tensors{f32(shape{1, 2, 1, 1}, 3, 60)},
		},

		{name: "each tap of each output has an offset", op: "DeformConv", in: tensors{x, digits, digits}, err: "offset has shape [1, 1, 2], expected [1, 2, 2]"},
	})
}
