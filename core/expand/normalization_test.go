package expand_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestBatchNormalizationOfEveryVersion(t *testing.T) {
	const op = "BatchNormalization"
	single := func(x float32) *tensor.Tensor { return tensor.Vector(x) }
	in, exact := tensors{f32(shape{2, 1, 1}, 1, 5), single(2), single(10), single(1), single(16)}, attrs{"epsilon": float32(0), "momentum": float32(0.75)}
	inferred, trained := f32(shape{2, 1, 1}, 10, 12), f32(shape{2, 1, 1}, 8, 12)
	pair := f32(shape{1, 2}, 1, 4)
	check(t, []example{
		{name: "inference takes the given statistics", op: op, version: 15, attrs: exact, in: in, want: tensors{inferred}},
		{name: "training takes those of the batch", op: op, version: 15, attrs: exact.With("training_mode", 1), in: in, want: tensors{trained, single(1.5), single(13)}},
		{name: "further outputs mean training in opset 9", op: op, version: 9, attrs: exact, in: in, want: tensors{trained, single(1.5), single(13), single(3), single(4)}},
		{name: "is_test = 0 does in opset 6", op: op, version: 6, attrs: exact.With("is_test", 0), in: in, want: tensors{trained}},
		{name: "one output without is_test does not", op: op, version: 6, attrs: exact, in: in, want: tensors{inferred}},
		{name: "spatial = 0 has statistics for each element", op: op, version: 7, attrs: exact.With("spatial", 0), in: tensors{f32(shape{1, 1, 2}, 2, 8), pair, pair, pair, pair}, want: tensors{f32(shape{1, 1, 2}, 2, 12)}},
	})
}

func TestNormalizations(t *testing.T) {
	x, two := f32(shape{1, 4, 1}, 1, 3, 20, 10), attrs{"num_groups": 2, "epsilon": float32(0)}
	byChannel, byGroup := tensor.Vector[float32](1, 2, 3, 4), tensor.Vector[float32](1, 2)
	check(t, []example{
		{name: "groups share statistics", op: "GroupNormalization", attrs: two, in: tensors{x, byChannel, byChannel}, want: tensors{f32(shape{1, 4, 1}, 0, 4, 6, 0)}},
		{name: "and parameters in opset 18", op: "GroupNormalization", version: 18, attrs: two, in: tensors{x, byGroup, byGroup}, want: tensors{f32(shape{1, 4, 1}, 0, 2, 4, 0)}},
		{name: "an empty batch has groups", op: "GroupNormalization", attrs: two, in: tensors{f32(shape{0, 2}), byGroup, byGroup}, want: tensors{f32(shape{0, 2})}},
		{name: "a large mean does not hide the variance", op: "MeanVarianceNormalization", in: tensors{f32(shape{2, 1, 1, 1}, 10001, 10003)}, want: tensors{f32(shape{2, 1, 1, 1}, -1, 1)}},
		{
			name: "the experimental version has flags", op: "MeanVarianceNormalization", version: 1, attrs: attrs{"across_channels": 1, "normalize_variance": 0},
			in: tensors{f32(shape{1, 2, 1, 1}, 1, 5)}, want: tensors{f32(shape{1, 2, 1, 1}, -2, 2)},
		},
		{name: "a norm of 0 leaves zeros", op: "LpNormalization", in: tensors{f32(shape{2, 2}, 3, -4, 0, 0)}, want: tensors{f32(shape{2, 2}, 0.6, -0.8, 0, 0)}},
		{name: "order 1 adds magnitudes", op: "LpNormalization", attrs: attrs{"p": 1, "axis": 0}, in: tensors{f32(shape{2, 1}, 3, -1)}, want: tensors{f32(shape{2, 1}, 0.75, -0.25)}},

		{name: "channels must divide into groups", op: "GroupNormalization", attrs: attrs{"num_groups": 3}, in: tensors{x, byChannel, byChannel}, err: "expected a multiple of num_groups = 3"},
		{name: "other orders are refused", op: "LpNormalization", attrs: attrs{"p": 3}, in: tensors{x}, err: `"p" is 3, expected 1 or 2`},
	})
}
