package expand_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestQuantizedLayers(t *testing.T) {
	unit, half, a, ten := f32(nil, 1), f32(nil, 0.5), u8s(shape{1, 2}, 11, 13), u8s(nil, 10)
	// The queries are 0, so each token gets the mean of the values that it sees. The keys are 1 and 3, the values 12 and 16.
	tokens, weights, bias := a.Reshaped(shape{1, 2, 1}), i8s(shape{1, 3}, 0, 2, 4), f32(shape{3}, 0, 0, 10)
	oneHead, table := attrs{"num_heads": 1}, u8s(shape{2, 2}, 10, 18, 18, 10)
	check(t, []example{
		{name: "QAttention masks keys", needsRanks: true, op: "com.microsoft.QAttention", attrs: oneHead,
			in: tensors{tokens, weights, bias, unit, half, tensor.Of(shape{1, 2}, []int32{0, 1}), ten}, want: tensors{f32(shape{1, 2, 1}, 16, 16)}},
		{name: "QAttention goes on from a past", op: "com.microsoft.QAttention", attrs: oneHead.With("unidirectional", 1),
			in:   tensors{tokens, weights, bias, unit, half, nil, ten, nil, f32(shape{2, 1, 1, 1, 1}, 7, 2)},
			want: tensors{f32(shape{1, 2, 1}, 7, 10), f32(shape{2, 1, 1, 3, 1}, 7, 1, 3, 2, 12, 16)}},
		{name: "QEmbedLayerNormalization has a scale for each table", op: "com.microsoft.QEmbedLayerNormalization",
			in: tensors{tensor.Of(shape{1, 2}, []int32{1, 1}), nil, table, table, nil, u8s(shape{2}, 12, 14), u8s(shape{2}, 1, 0), tensor.Of(shape{1, 2}, []int32{1, 0}),
				half, unit, nil, half, unit, ten, ten, nil, ten, u8s(nil, 0)},
			want: tensors{f32(shape{1, 2, 2}, 0, 2, 2, -2), tensor.Vector[int32](1)}},
		{name: "DynamicQuantizeLSTM has a scale for each gate", op: "com.microsoft.DynamicQuantizeLSTM",
			attrs: attrs{"hidden_size": 1, "activations": []string{"Relu", "Relu", "Relu"}},
			in: tensors{f32(shape{1, 1, 1}, 1), u8s(shape{1, 1, 4}, 2, 3, 1, 3), u8s(shape{1, 1, 4}, 7, 7, 7, 9), nil, nil, f32(shape{1, 1, 1}, 1), nil, nil,
				f32(shape{1, 4}, 1, 2, 3, 4), u8s(shape{1, 4}, 0, 1, 1, 2), f32(shape{1}, 0.5), u8s(shape{1}, 7)},
			want: tensors{f32(shape{1, 1, 1, 1}, 40), f32(shape{1, 1, 1}, 40), f32(shape{1, 1, 1}, 10)}},

		{name: "QAttention that rotates", op: "com.microsoft.QAttention", attrs: oneHead.With("do_rotary", 1),
			in: tensors{tokens, weights, bias, unit, half}, err: `"do_rotary" is not supported`},
		{name: "DynamicQuantizeLSTM without scales", op: "com.microsoft.DynamicQuantizeLSTM", in: tensors{unit, a, a}, err: "a scale and a zero point"},
	})
}
