package ops_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// scaledBy and sizedTo return the inputs of a Resize.
func scaledBy(x *tensor.Tensor, scales ...float32) tensors {
	return tensors{x, nil, tensor.Vector(scales...)}
}

func sizedTo(x *tensor.Tensor, sizes ...int64) tensors { return tensors{x, nil, nil, list(sizes...)} }

func floatVector(elements ...float32) tensors { return tensors{tensor.Vector(elements...)} }

func TestResizeNearest(t *testing.T) {
	asymmetric := attrs{"coordinate_transformation_mode": "asymmetric"}
	check(t, []example{
		{name: "whole scales repeat", op: "Resize", in: scaledBy(ramp(2, 2), 2, 2), want: tensors{f32(shape{4, 4}, 0, 0, 1, 1, 0, 0, 1, 1, 2, 2, 3, 3, 2, 2, 3, 3)}},
		{name: "a tie rounds down", op: "Resize", in: scaledBy(ramp(4), 0.5), want: floatVector(0, 2)},
		{name: "round_prefer_ceil", op: "Resize", attrs: attrs{"nearest_mode": "round_prefer_ceil"}, in: scaledBy(ramp(4), 0.5), want: floatVector(1, 3)},
		{name: "floor", op: "Resize", attrs: asymmetric.With("nearest_mode", "floor"), in: sizedTo(ramp(3), 4), want: floatVector(0, 0, 1, 2)},
		{name: "ceil stays within the input", op: "Resize", attrs: asymmetric.With("nearest_mode", "ceil"), in: sizedTo(ramp(3), 4), want: floatVector(0, 1, 2, 2)},
		{name: "tf_half_pixel_for_nn", op: "Resize", version: 11, attrs: attrs{"coordinate_transformation_mode": "tf_half_pixel_for_nn"}, in: scaledBy(ramp(4), 0.5), want: floatVector(1, 3)},
		{name: "a scale means the decimal that it stands for", op: "Resize", attrs: asymmetric.With("nearest_mode", "floor"), in: scaledBy(ramp(10), 0.7), want: floatVector(0, 1, 2, 4, 5, 7, 8)},
		{name: "opset 10 rounds down to grow", op: "Resize", version: 10, in: tensors{ramp(2), f32(shape{1}, 1.5)}, want: floatVector(0, 0, 1)},
		{name: "opset 10 rounds up to shrink", op: "Resize", version: 10, in: tensors{ramp(4), f32(shape{1}, 0.75)}, want: floatVector(0, 2, 3)},
		{name: "any type is copied exactly", op: "Resize", in: scaledBy(list(1<<62+1), 2), want: tensors{list(1<<62+1, 1<<62+1)}},
		{name: "rows run past one chunk", op: "Resize", in: sizedTo(ramp(2, 600), 1, 600), want: tensors{ramp(1, 600)}},
	})
}

func TestResizeInterpolates(t *testing.T) {
	const coordinates = "coordinate_transformation_mode"
	linear, cubic := attrs{"mode": "linear"}, attrs{"mode": "cubic", coordinates: "asymmetric", "cubic_coeff_a": float32(-0.5)}
	crop := linear.With(coordinates, "tf_crop_and_resize").With("extrapolation_value", float32(9))
	check(t, []example{
		{name: "half_pixel repeats the edges", op: "Resize", attrs: linear, in: scaledBy(ramp(2), 2), want: floatVector(0, 0.25, 0.75, 1)},
		{name: "align_corners, in two axes", op: "Resize", attrs: linear.With(coordinates, "align_corners"), in: sizedTo(ramp(2, 2), 3, 3), want: tensors{f32(shape{3, 3}, 0, 0.5, 1, 1, 1.5, 2, 2, 2.5, 3)}},
		{name: "align_corners spans the size before it is rounded", op: "Resize", attrs: linear.With(coordinates, "align_corners"), in: scaledBy(ramp(4), 0.625), want: floatVector(0, 2)},
		{name: "pytorch_half_pixel takes the first of all", op: "Resize", attrs: linear.With(coordinates, "pytorch_half_pixel"), in: sizedTo(ramp(4), 1), want: floatVector(0)},
		{name: "half_pixel_symmetric centres a rounded size", op: "Resize", attrs: linear.With(coordinates, "half_pixel_symmetric"), in: scaledBy(ramp(5), 0.5), want: floatVector(1, 3)},
		{name: "opset 10 is asymmetric", op: "Resize", version: 10, attrs: linear, in: tensors{ramp(2), f32(shape{1}, 2)}, want: floatVector(0, 0.5, 1, 1)},
		{name: "an axis that keeps its size mixes nothing", op: "Resize", attrs: linear, in: scaledBy(f32(shape{2, 1}, inf, 1), 1, 2), want: tensors{f32(shape{2, 2}, inf, inf, 1, 1)}},
		{name: "antialias widens the filter", op: "Resize", attrs: linear.With("antialias", int64(1)), in: scaledBy(f32(shape{4}, 0, 8, 0, 0), 0.5), want: floatVector(3, 1)},
		{name: "cubic overshoots", op: "Resize", attrs: cubic, in: scaledBy(f32(shape{2}, 0, 16), 2), want: floatVector(0, 8, 16, 17)},
		{name: "exclude_outside weighs only what is there", op: "Resize", attrs: cubic.With("exclude_outside", int64(1)), in: scaledBy(f32(shape{2}, 0, 16), 2), want: floatVector(0, 8, 16, 18)},
		{name: "integers round and saturate", op: "Resize", attrs: cubic, in: scaledBy(tensor.Vector[uint8](0, 255), 2), want: tensors{tensor.Vector[uint8](0, 128, 255, 255)}},
		{
			name: "a crop extrapolates in every axis", op: "Resize", attrs: crop,
			in: tensors{ramp(2, 3), f32(shape{4}, 1, 0.25, 2, 1.25), nil, list(2, 3)}, want: tensors{f32(shape{2, 3}, 3.5, 4.5, 9, 9, 9, 9)},
		},
		{
			name: "so does a crop of the nearest", op: "Resize", attrs: crop.With("mode", "nearest"),
			in: tensors{ramp(2, 3), f32(shape{4}, 1, 0.25, 2, 1.25), nil, list(2, 3)}, want: tensors{f32(shape{2, 3}, 3, 4, 9, 9, 9, 9)},
		},
		{name: "a crop to one element takes its centre", op: "Resize", attrs: crop, in: tensors{ramp(5), f32(shape{2}, 0.5, 1), nil, list(1)}, want: floatVector(3)},

		{name: "int64 saturates too", op: "Resize", attrs: cubic, in: scaledBy(list(0, math.MaxInt64), 2), want: tensors{list(0, 1<<62, 1<<63-1024, 1<<63-1024)}},
		{name: "strings are repeated", op: "Resize", in: scaledBy(spelled("b", "a"), 2), want: tensors{spelled("b", "b", "a", "a")}},
		{name: "strings do not interpolate", op: "Resize", attrs: linear, in: scaledBy(spelled("a"), 2), err: `mode "linear" is not supported for string`},
		{name: "a number cannot fill strings", op: "Resize", attrs: attrs{"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": float32(9)}, in: scaledBy(spelled("a"), 2), err: "is no string"},
		{name: "bools do not interpolate", op: "Resize", attrs: linear, in: scaledBy(tensor.Vector(true), 2), err: `mode "linear" is not supported for bool`},
		{name: "a crop has two bounds for each axis", op: "Resize", attrs: crop, in: tensors{ramp(5), ramp(3), nil, list(1)}, err: "roi has 3 elements, expected 2"},
	})
}

func TestResizeShapes(t *testing.T) {
	const policy = "keep_aspect_ratio_policy"
	check(t, []example{
		{name: "empty inputs are absent", op: "Resize", version: 11, in: tensors{allOnes(1), ramp(0), ramp(0), list(2)}, want: tensors{allOnes(2)}},
		{name: "axes come in any order", op: "Resize", attrs: attrs{"axes": []int64{-1, 0}}, in: sizedTo(allOnes(1, 2, 1), 3, 4), want: tensors{allOnes(4, 2, 3)}},
		{name: "not_larger", op: "Resize", attrs: attrs{policy: "not_larger"}, in: sizedTo(allOnes(3, 4), 2, 2), want: tensors{allOnes(2, 2)}},
		{name: "not_smaller", op: "Resize", attrs: attrs{policy: "not_smaller"}, in: sizedTo(allOnes(2, 4), 3, 3), want: tensors{allOnes(3, 6)}},
		{name: "an empty batch is empty", op: "Resize", in: sizedTo(ramp(0, 2), 0, 4), want: tensors{ramp(0, 4)}},
		{name: "a small scale leaves nothing", op: "Resize", in: scaledBy(ramp(2), 0.25), want: tensors{ramp(0)}},

		{name: "scales or sizes are required", op: "Resize", in: tensors{ramp(2), nil, ramp(0)}, err: "neither scales nor sizes"},
		{name: "but not both", op: "Resize", in: tensors{ramp(2), nil, allOnes(1), list(2)}, err: "both scales and sizes"},
		{name: "each axis has a scale", op: "Resize", in: scaledBy(ramp(2, 2), 2), err: "scales has 1 elements, expected 2 for 2 axes"},
		{name: "a scale is above 0", op: "Resize", in: scaledBy(ramp(2), nan), err: "scales are [NaN], expected finite numbers above 0"},
		{name: "a size is not negative", op: "Resize", in: sizedTo(ramp(2), -1), err: "sizes are [-1], expected none below 0"},
		{name: "a size must not overflow", op: "Resize", in: scaledBy(ramp(100), 1e18), err: "too large"},
		{name: "nothing comes of an empty axis", op: "Resize", in: sizedTo(ramp(0), 2), err: "cannot resize axis 0 of [0], which is empty, to 2"},
		{name: "an axis must be in range", op: "Resize", attrs: attrs{"axes": []int64{1}}, in: sizedTo(ramp(2), 2), err: "axis 1 is out of range"},
	})
}

func TestResizeKeepsSymbolicSizes(t *testing.T) {
	x, empty := symbolic("batch", 8, "height", "width"), graph.FactOf(ramp(0))
	assert.Equal(t, "[batch, 4, 2*height, ?]", infer(t, "Resize", nil, x, empty, graph.FactOf(f32(shape{4}, 1, 0.5, 2, 1.5))).Shape.String())
	assert.Equal(t, "[batch, 8, 5, n]", infer(t, "Resize", nil, x, empty, empty, sizesFact("batch", 8, 5, "n")).Shape.String())
}
