package cuda

import (
	"math"
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

var coordinateModes = []string{
	"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize",
}

// resizes adds nodes that grow and shrink an image in both layouts, by scales and to sizes.
func resizes(b *builder, kind tensor.Type, settings attrs) string {
	input := func(shape ...int) string { return feedBetween(b, kind, 0, 200, shape...) }
	floats := func(elements ...float32) string { return b.Const(tensor.Vector(elements...)) }
	settings = settings.With("extrapolation_value", float32(7))
	b.Output(
		b.With("Resize", settings, input(1, 2, 10, 7), floats(0, 0, -0.2, 0.1, 1, 1, 0.9, 1.3), floats(1, 1, 0.7, 2.6)),
		b.With("Resize", settings, input(2, 3, 14, 8), floats(0, 0.2, 0, 0, 1, 1.1, 1, 1), "", b.Ints(2, 6, 4, 8)),
		b.With("Resize", settings, input(3, 1, 5, 2), floats(0, 0, 0.3, 0, 1, 1, 0.6, 1), "", b.Ints(1, 3, 9, 2)),
		b.With("Resize", settings, input(2, 3), "", floats(1, 1)))
	return b.With("Resize", settings, input(100), "", "", b.Ints(300))
}

func TestResizePicksTheNearestAsTheHostDoes(t *testing.T) {
	kinds := []tensor.Type{tensor.Uint8, tensor.Int16, tensor.Float32, tensor.Int64}
	for i, coordinates := range coordinateModes {
		t.Run(coordinates, func(t *testing.T) {
			for j, rounding := range []string{"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"} {
				agreeExactly(t, func(b *builder) string {
					return resizes(b, kinds[(i+j)%len(kinds)], attrs{"coordinate_transformation_mode": coordinates, "nearest_mode": rounding})
				})
			}
		})
	}
}

func TestResizeInterpolates(t *testing.T) {
	for _, coordinates := range coordinateModes {
		t.Run(coordinates, func(t *testing.T) {
			for _, settings := range []attrs{
				{"mode": "linear"}, {"mode": "linear", "antialias": 1},
				{"mode": "cubic"}, {"mode": "cubic", "antialias": 1, "exclude_outside": 1, "cubic_coeff_a": float32(-0.5)},
			} {
				agree(t, func(b *builder) string {
					return resizes(b, tensor.Float32, settings.With("coordinate_transformation_mode", coordinates))
				})
			}
		})
	}
}

func TestResizeSpreadsWhatIsNotFiniteAsTheHostDoes(t *testing.T) {
	agree(t, func(b *builder) string {
		x := feedVector(b, tensor.Float32, 1, 2, math.Inf(1), 3, 4, 5, math.NaN(), 6, 7)
		return b.With("Resize", attrs{"mode": "linear", "coordinate_transformation_mode": "asymmetric"}, x, "", "", b.Ints(18))
	})
}
