package expand_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestExperimentalOperators(t *testing.T) {
	x, image := tensor.Vector[float32](0, 2), f32(shape{1, 1, 2, 3}, 1, 2, 3, 4, 5, 6)
	factors := attrs{"alpha": float32(3), "beta": float32(0.5)}
	vector := func(elements ...float32) tensors { return tensors{tensor.Vector(elements...)} }
	check(t, []example{
		{name: "Affine", op: "Affine", attrs: factors, in: tensors{x}, want: vector(0.5, 6.5)},
		{name: "Scale", op: "Scale", attrs: attrs{"scale": float32(2)}, in: tensors{x}, want: vector(0, 4)},
		{name: "ScaledTanh", op: "ScaledTanh", attrs: factors, in: tensors{x}, want: vector(0, 2.2847825)},
		{name: "ParametricSoftplus", op: "ParametricSoftplus", attrs: factors, in: tensors{x}, want: vector(2.0794415, 3.939785)},
		{name: "ThresholdedRelu", op: "ThresholdedRelu", version: 1, attrs: attrs{"alpha": float32(2)}, in: vector(2, 3), want: vector(0, 3)},
		{name: "DynamicSlice", op: "DynamicSlice", in: tensors{x, tensor.Vector[int64](-1), tensor.Vector[int64](9)}, want: vector(2)},
		{name: "ImageScaler has a bias for each channel", op: "ImageScaler", attrs: attrs{"scale": float32(2), "bias": []float32{10, 20}}, in: tensors{f32(shape{1, 2, 1, 1}, 1, 2)}, want: tensors{f32(shape{1, 2, 1, 1}, 12, 24)}},
		{name: "Crop takes left, top, right and bottom", op: "Crop", attrs: attrs{"border": []int64{1, 0, 0, 1}}, in: tensors{image}, want: tensors{f32(shape{1, 1, 1, 2}, 2, 3)}},
		{name: "or a height and a width", op: "Crop", attrs: attrs{"border": []int64{1, 0, 9, 9}, "scale": []int64{2, 1}}, in: tensors{image}, want: tensors{f32(shape{1, 1, 2, 1}, 2, 5)}},

		{name: "a crop must fit", op: "Crop", attrs: attrs{"border": []int64{1, 1, 0, 0}, "scale": []int64{2, 1}}, in: tensors{image}, err: "cannot crop [2, 1] from row 1"},
		{name: "biases must suit the channels", op: "ImageScaler", attrs: attrs{"bias": []float32{1, 2}}, in: tensors{image}, err: "a channel for each bias"},
	})
}
