package expand_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func u8s(s shape, elements ...uint8) *tensor.Tensor { return tensor.Of(s, elements) }
func i8s(s shape, elements ...int8) *tensor.Tensor  { return tensor.Of(s, elements) }

func TestQuantizedProducts(t *testing.T) {
	// The sums are 7 10 / 15 22.
	a, aZero, b, bZero := u8s(shape{2, 2}, 11, 12, 13, 14), u8s(nil, 10), i8s(shape{2, 2}, 1, 2, 3, 4), i8s(nil, 0)
	unit, half, each := f32(nil, 1), f32(nil, 0.5), f32(shape{2}, 1, 2)
	float16 := func(x float64) *tensor.Tensor { return tensor.Narrow(tensor.Float16, nil, []float64{x}) }
	float8 := func(s shape, x ...float64) *tensor.Tensor { return tensor.Narrow(tensor.Float8E4M3FN, s, x) }
	x, w, bias := u8s(shape{1, 1, 3}, 11, 12, 13), i8s(shape{2, 1, 1}, 1, -1), tensor.Vector[int32](10, 0)
	check(t, []example{
		{name: "QLinearMatMul scales rows", op: "QLinearMatMul", in: tensors{a, each, u8s(shape{2}, 10, 10), b, unit, bZero, half, i8s(nil, 50)},
			want: tensors{i8s(shape{2, 2}, 64, 70, 110, 127)}},
		{name: "QLinearMatMul scales columns", op: "QLinearMatMul", in: tensors{a, float16(2), aZero, b, each, i8s(shape{2}, 0, 0), float16(2), aZero},
			want: tensors{u8s(shape{2, 2}, 17, 30, 25, 54)}},
		{name: "QLinearMatMul by a vector", op: "QLinearMatMul", in: tensors{a, each, u8s(shape{2}, 10, 10), i8s(shape{2}, 1, 3), unit, bZero, unit, bZero},
			want: tensors{i8s(shape{2}, 7, 30)}},
		{name: "QLinearMatMul of float8", op: "QLinearMatMul",
			in:   tensors{float8(shape{1, 2}, 0.5, 2), unit, float8(nil, 0), float8(shape{2, 1}, 4, 3), half, float8(nil, 0), unit, float8(nil, 0)},
			want: tensors{float8(shape{1, 1}, 4)}},
		{name: "QLinearConv adds its bias before each channel's scale", op: "QLinearConv",
			in: tensors{x, half, aZero, w, each, i8s(shape{2}, 0, 0), half, bZero, bias}, want: tensors{i8s(shape{1, 2, 3}, 11, 12, 13, -2, -4, -6)}},
		{name: "QLinearConv with channels last", needsRanks: true, op: "com.microsoft.QLinearConv", attrs: attrs{"channels_last": 1},
			in:   tensors{x.Reshaped(shape{1, 3, 1}), half, aZero, w, each, i8s(shape{2}, 0, 0), half, bZero, bias},
			want: tensors{i8s(shape{1, 3, 2}, 11, -2, 12, -4, 13, -6)}},
		{name: "QGemm scales its bias by alpha too", op: "com.microsoft.QGemm", attrs: attrs{"alpha": float32(2), "transB": 1},
			in: tensors{a, unit, aZero, b, each, bZero, bias}, want: tensors{f32(shape{2, 2}, 30, 44, 42, 100)}},
		{name: "QGemm quantizes where it has a scale", op: "com.microsoft.QGemm", attrs: attrs{"transA": 1},
			in: tensors{a, unit, aZero, b, unit, bZero, nil, f32(nil, 2), aZero}, want: tensors{u8s(shape{2, 2}, 15, 17, 17, 20)}},
		{name: "MatMulIntegerToFloat", op: "com.microsoft.MatMulIntegerToFloat", in: tensors{a, b, half, each, aZero, nil, each},
			want: tensors{f32(shape{2, 2}, 4.5, 12, 8.5, 24)}},
		{name: "DynamicQuantizeMatMul rounds its input", op: "com.microsoft.DynamicQuantizeMatMul", in: tensors{f32(shape{1, 2}, 255, 1.25), b, half, nil, each},
			want: tensors{f32(shape{1, 2}, 130, 259)}},

		{name: "QLinearConv with a matrix of scales", op: "QLinearConv", in: tensors{x, half, aZero, w, f32(shape{1, 3}, 1, 2, 3), bZero, half, bZero}, err: "an element for each channel"},
		{name: "QGemm of a batch", op: "com.microsoft.QGemm", in: tensors{x, unit, aZero, b, unit, bZero}, err: "expected a matrix"},
		{name: "QGemm without B", op: "com.microsoft.QGemm", in: tensors{a, unit}, err: "is missing"},
	})
}
