package expand_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestFusedOperators(t *testing.T) {
	row, square, signal := f32(shape{1, 2}, -1, 1), f32(shape{2, 2}, 1, 2, 3, 4), f32(shape{1, 1, 2}, -1, 3)
	check(t, []example{
		{name: "FusedConv adds the residual before the activation", op: "com.microsoft.FusedConv",
			attrs: attrs{"activation": "Clip", "activation_params": []float32{-2, 9}},
			in:    tensors{signal, f32(shape{1, 1, 1}, 2), tensor.Vector[float32](1), signal},
			want:  tensors{f32(shape{1, 1, 2}, -2, 9)}},
		{name: "FusedGemm passes parameters on", op: "com.microsoft.FusedGemm",
			attrs: attrs{"activation": "LeakyRelu", "activation_alpha": float32(0.5), "alpha": float32(-1)},
			in:    tensors{row, square}, want: tensors{f32(shape{1, 2}, -1, -1)}},
		{name: "FusedMatMul transposes and scales", needsRanks: true, op: "com.microsoft.FusedMatMul", attrs: attrs{"transB": 1, "alpha": float32(3)},
			in: tensors{row, square}, want: tensors{f32(shape{1, 2}, 3, 3)}},
		{name: "FusedMatMul moves the first axis behind the batch", needsRanks: true, op: "com.microsoft.FusedMatMul", attrs: attrs{"transBatchA": 1},
			in:   tensors{f32(shape{2, 3, 1}, 1, 2, 3, 4, 5, 6), f32(shape{1, 1, 1}, 1)},
			want: tensors{f32(shape{3, 2, 1}, 1, 4, 2, 5, 3, 6)}},
		{name: "BiasGelu", op: "com.microsoft.BiasGelu", in: tensors{row, tensor.Vector[float32](1, 0)}, want: tensors{f32(shape{1, 2}, 0, 0.8413447)}},
		{name: "FastGelu", op: "com.microsoft.FastGelu", in: tensors{row}, want: tensors{f32(shape{1, 2}, -0.158808, 0.841192)}},
		{name: "QuickGelu", op: "com.microsoft.QuickGelu", in: tensors{row}, want: tensors{f32(shape{1, 2}, -0.1542042, 0.8457958)}},
		{name: "SkipLayerNormalization", op: "com.microsoft.SkipLayerNormalization",
			in:   tensors{row, row, tensor.Vector[float32](2, 3), tensor.Vector[float32](1, 1), tensor.Vector[float32](9, 0)},
			want: tensors{f32(shape{1, 2}, 3, -2)}},

		{name: "too few inputs", op: "com.microsoft.BiasGelu", in: tensors{row}, err: "it must have 2 to 2 inputs"},
		{name: "too few parameters", op: "com.microsoft.FusedConv", attrs: attrs{"activation": "Clip"}, in: tensors{signal, signal}, err: "takes 2 parameters"},
		{name: "an unknown activation", op: "com.microsoft.FusedGemm", attrs: attrs{"activation": "Warp"}, in: tensors{row, square}, err: "lacks the activation Warp"},
		{name: "an unknown attribute", op: "com.microsoft.QuickGelu", attrs: attrs{"beta": 1}, in: tensors{row}, err: `attribute "beta" is not supported`},
		{name: "a fault is blamed on the fused node", op: "com.microsoft.FusedGemm", in: tensors{square, row}, err: `node "n0" (com.microsoft.FusedGemm): cannot multiply`},
	})
}
