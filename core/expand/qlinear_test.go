package expand_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestQuantizedOperators(t *testing.T) {
	const ms = "com.microsoft."
	x, image := i8s(shape{2}, -4, 6), u8s(shape{1, 2, 2}, 0, 10, 2, 30)
	unit, half, fine, two, none := f32(nil, 1), f32(nil, 0.5), f32(nil, 0.01), i8s(nil, 2), u8s(nil, 0)
	level := u8s(shape{1, 2, 2}, 7, 7, 7, 7)
	check(t, []example{
		{name: "QuantizeLinear", op: ms + "QuantizeLinear", attrs: attrs{"axis": 0}, in: tensors{f32(shape{2}, 500, 500), f32(shape{2}, 1, 2), tensor.Vector[uint16](0, 1)},
			want: tensors{tensor.Vector[uint16](500, 251)}},
		{name: "DequantizeLinear", op: ms + "DequantizeLinear", in: tensors{x, half, two}, want: tensors{f32(shape{2}, -3, 2)}},
		{name: "QLinearAdd broadcasts", op: ms + "QLinearAdd", in: tensors{x, half, two, i8s(nil, 3), unit, nil, half, two}, want: tensors{i8s(shape{2}, 2, 12)}},
		{name: "QLinearMul keeps its type without zero points", op: ms + "QLinearMul", in: tensors{x, half, nil, two, unit, nil, unit}, want: tensors{x}},
		{name: "QLinearSigmoid", op: ms + "QLinearSigmoid", in: tensors{x, half, two, fine, two}, want: tensors{i8s(shape{2}, 7, 90)}},
		{name: "QLinearLeakyRelu", op: ms + "QLinearLeakyRelu", attrs: attrs{"alpha": float32(0.5)}, in: tensors{x, unit, two, unit}, want: tensors{i8s(shape{2}, -3, 4)}},
		{name: "QLinearAveragePool", op: ms + "QLinearAveragePool", attrs: attrs{"kernel_shape": []int{2}, "channels_last": 0},
			in: tensors{image, unit, none, unit, none}, want: tensors{u8s(shape{1, 2, 1}, 5, 16)}},
		{name: "QLinearGlobalAveragePool with channels last", needsRanks: true, op: ms + "QLinearGlobalAveragePool", attrs: attrs{"channels_last": 1},
			in: tensors{image, unit, none, half, none}, want: tensors{u8s(shape{1, 1, 2}, 2, 40)}},
		{name: "QLinearReduceMean", op: ms + "QLinearReduceMean", attrs: attrs{"axes": []int{1}, "keepdims": 0},
			in: tensors{image, unit, none, unit, none}, want: tensors{u8s(shape{1, 2}, 1, 20)}},
		{name: "QLinearSoftmax along an axis", op: ms + "QLinearSoftmax", attrs: attrs{"axis": 1, "opset": 13},
			in: tensors{level, unit, none, fine, none}, want: tensors{u8s(shape{1, 2, 2}, 50, 50, 50, 50)}},
		{name: "QLinearSoftmax from an axis on", op: ms + "QLinearSoftmax", attrs: attrs{"axis": 1, "opset": 12},
			in: tensors{level, unit, none, fine, none}, want: tensors{u8s(shape{1, 2, 2}, 25, 25, 25, 25)}},
		{name: "QLinearWhere", op: ms + "QLinearWhere", in: tensors{tensor.Vector(true, false), x, unit, two, x, half, two, unit, two}, want: tensors{i8s(shape{2}, -4, 4)}},
		{name: "QLinearConcat", op: ms + "QLinearConcat", attrs: attrs{"axis": 0}, in: tensors{unit, two, x, unit, two, x, half, two}, want: tensors{i8s(shape{4}, -4, 6, -1, 4)}},
		{name: "NhwcMaxPool", op: ms + "NhwcMaxPool", attrs: attrs{"kernel_shape": []int{2}}, in: tensors{image}, want: tensors{u8s(shape{1, 1, 2}, 2, 30)}},

		{name: "no scale for the result", op: ms + "QLinearSigmoid", in: tensors{x, unit}, err: "(y_scale) is missing"},
		{name: "a part without a scale", op: ms + "QLinearConcat", attrs: attrs{"axis": 0}, in: tensors{unit, two, x, unit, two, x}, err: "(x_scale) is missing"},
		{name: "channels last in a vector", op: ms + "NhwcMaxPool", in: tensors{x}, err: "a rank of 3 or more"},
	})
}
