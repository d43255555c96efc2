package ops_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestChannelNormalizations(t *testing.T) {
	const batchNorm, instanceNorm = "BatchNormalization", "InstanceNormalization"
	scale, bias, mean, variance := f32(shape{2}, 2, 6), f32(shape{2}, 0, 10), f32(shape{2}, 1, 2), f32(shape{2}, 3, 8)
	withStatistics := func(x *tensor.Tensor) tensors { return tensors{x, scale, bias, mean, variance} }
	epsilon := attrs{"epsilon": float32(1)}
	check(t, []example{
		{name: "each channel has its statistics", op: batchNorm, attrs: epsilon, in: withStatistics(ramp(2, 2, 2)), want: tensors{f32(shape{2, 2, 2}, -1, 0, 10, 12, 3, 4, 18, 20)}},
		{name: "a vector is one channel", op: batchNorm, attrs: epsilon, in: tensors{ramp(3), allOnes(1), allOnes(1), ramp(1), ramp(1)}, want: tensors{f32(shape{3}, 1, 2, 3)}},
		{name: "parameters may be of another type", op: batchNorm, attrs: epsilon, in: withStatistics(tensor.Of(shape{1, 2}, []float64{0, 1})), want: tensors{tensor.Of(shape{1, 2}, []float64{-1, 8})}},
		{name: "an empty batch is empty", op: batchNorm, in: withStatistics(ramp(0, 2, 3)), want: tensors{ramp(0, 2, 3)}},
		{name: "each instance has its own statistics", op: instanceNorm, attrs: attrs{"epsilon": float32(0.75)}, in: tensors{ramp(2, 2, 2), scale, bias}, want: tensors{f32(shape{2, 2, 2}, -1, 1, 7, 13, -1, 1, 7, 13)}},

		{name: "parameters must suit the channels", op: batchNorm, in: tensors{ramp(1, 2), scale, bias, mean, ramp(3)}, err: "the variance has shape [3], expected [2]"},
		{name: "parameters are vectors", op: instanceNorm, in: tensors{ramp(1, 2, 2), ramp(2, 1), bias}, err: "the scale has shape [2, 1], expected [2]"},
		{name: "an instance has a spatial axis", op: instanceNorm, in: tensors{ramp(1, 2), scale, bias}, err: "expected rank 3 or more"},
	})
}

func TestRowNormalizations(t *testing.T) {
	const layerNorm, rmsNorm = "LayerNormalization", "RMSNormalization"
	x, exact := f32(shape{2, 2}, 1, 3, 8, 4), attrs{"epsilon": float32(0)}
	check(t, []example{
		{
			name: "the statistics are outputs", op: layerNorm, attrs: exact, in: tensors{x, f32(shape{2}, 2, 3), f32(shape{2}, 10, 20)},
			want: tensors{f32(shape{2, 2}, 8, 23, 12, 17), f32(shape{2, 1}, 2, 6), f32(shape{2, 1}, 1, 0.5)},
		},
		{name: "any opset will do", op: layerNorm, version: 1, attrs: exact, in: tensors{x, allOnes(2)}, want: tensors{f32(shape{2, 2}, -1, 1, 1, -1)}},
		{name: "parameters may differ by row", op: layerNorm, attrs: exact, in: tensors{x, f32(shape{2, 1}, 2, 3), allOnes()}, want: tensors{f32(shape{2, 2}, -1, 3, 4, -2)}},
		{
			name: "a row is all from the axis on", op: layerNorm, attrs: attrs{"axis": int64(0), "epsilon": float32(2.75)},
			in: tensors{ramp(2, 2), f32(shape{2}, 4, 8), ramp(2, 1)}, want: tensors{f32(shape{2, 2}, -3, -2, 2, 7), f32(shape{1, 1}, 1.5)},
		},
		{name: "a large mean costs no accuracy", op: layerNorm, attrs: exact, in: tensors{f32(shape{2}, 1e7, 1e7+2), allOnes(2)}, want: tensors{f32(shape{2}, -1, 1)}},
		{
			name: "the statistics have the stash type", op: layerNorm, attrs: exact, in: tensors{tensor.Vector(1.0, 3), tensor.Vector(1.0)},
			want: tensors{tensor.Vector(-1.0, 1), f32(shape{1}, 2)},
		},
		{name: "an empty row has no mean", op: layerNorm, in: tensors{ramp(1, 0), ramp(0)}, want: tensors{ramp(1, 0), f32(shape{1, 1}, nan)}},
		{name: "RMSNormalization does not centre", op: rmsNorm, attrs: exact, in: tensors{f32(shape{2, 2}, 1, 7, -2, -2), f32(shape{2}, 5, 10)}, want: tensors{f32(shape{2, 2}, 1, 14, -5, -10)}},

		{name: "the scale must broadcast", op: rmsNorm, in: tensors{x, ramp(3)}, err: "cannot broadcast the scale of shape [3] to [2, 2]"},
		{name: "the bias must not widen the result", op: layerNorm, in: tensors{x, ramp(2), ramp(1, 1, 2)}, err: "cannot broadcast the bias of shape [1, 1, 2] to [2, 2]"},
		{name: "the axis must be in range", op: layerNorm, attrs: attrs{"axis": int64(2)}, in: tensors{x, ramp(2)}, err: "axis 2 is out of range for rank 2"},
		{name: "statistics of another type are refused", op: layerNorm, attrs: attrs{"stash_type": int64(6)}, in: tensors{x, ramp(2)}, want: make(tensors, 2), err: `"stash_type" is int32`},
	})
}

func TestNormalizationsKeepSymbolicSizes(t *testing.T) {
	assert.Equal(t, "[batch, length, 384]", infer(t, "LayerNormalization", nil, symbolic("batch", "length", 384), symbolic(384)).Shape.String())
}
