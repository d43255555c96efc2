package expand_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestFusedLayers(t *testing.T) {
	row, square, pair := f32(shape{1, 1, 2}, -1, 1), f32(shape{2, 2}, 1, 2, 3, 4), tensor.Vector[float32](2, 3)
	ids, words := int32s(shape{1, 2}, 1, 0), f32(shape{2, 2}, 0, 10, 10, 0)
	check(t, []example{
		{name: "EmbedLayerNormalization counts the words", op: "com.microsoft.EmbedLayerNormalization",
			in:   tensors{ids, ids, words, square, square, pair, pair, ids},
			want: tensors{f32(shape{1, 2, 2}, 4, 0, 0, 6), int32s(shape{1}, 1), f32(shape{1, 2, 2}, 14, 6, 4, 16)}},
		{name: "EmbedLayerNormalization with positions, and no mask", op: "com.microsoft.EmbedLayerNormalization",
			in:   tensors{ids, nil, words, square, nil, pair, pair, nil, ids},
			want: tensors{f32(shape{1, 2, 2}, 4, 0, 0, 6), int32s(shape{1}, 0), f32(shape{1, 2, 2}, 13, 4, 1, 12)}},
		{name: "SkipSimplifiedLayerNormalization", op: "com.microsoft.SkipSimplifiedLayerNormalization",
			in: tensors{row, row, pair, tensor.Vector[float32](7, -7)}, want: tensors{f32(shape{1, 1, 2}, 2, -3)}},
		{name: "BiasAdd", op: "com.microsoft.BiasAdd", in: tensors{row, pair, row}, want: tensors{f32(shape{1, 1, 2}, 0, 5)}},
		{name: "BiasSplitGelu gates by the second half", op: "com.microsoft.BiasSplitGelu",
			in: tensors{row, tensor.Vector[float32](3, 0)}, want: tensors{f32(shape{1, 1, 1}, 1.6826895)}},
		{name: "GroupNorm has its channels last", needsRanks: true, op: "com.microsoft.GroupNorm", attrs: attrs{"groups": 2, "activation": 1, "epsilon": float32(0)},
			in:   tensors{f32(shape{1, 1, 2, 2}, 1, 40, 3, 20), tensor.Vector[float32](1, 1), tensor.Vector[float32](1, 0)},
			want: tensors{f32(shape{1, 1, 2, 2}, 0, 0.7310586, 1.7615942, -0.2689414)}},
		{name: "NhwcConv has the channels of its weights last too", needsRanks: true, op: "com.microsoft.NhwcConv",
			in: tensors{f32(shape{1, 1, 2, 2}, 1, 2, 3, 4), f32(shape{1, 1, 2, 2}, 1000, 100, 10, 1)}, want: tensors{f32(shape{1, 1, 1, 1}, 1234)}},
		{name: "Range steps by 1", op: "com.microsoft.Range", in: tensors{int32s(shape{}, 2), int32s(shape{}, 4)}, want: tensors{int32s(shape{2}, 2, 3)}},
		{name: "ExpandDims", op: "com.microsoft.ExpandDims", in: tensors{pair, int32s(shape{}, -1)}, want: tensors{f32(shape{2, 1}, 2, 3)}},
		{name: "Trilu", op: "com.microsoft.Trilu", attrs: attrs{"upper": 0}, in: tensors{square}, want: tensors{f32(shape{2, 2}, 1, 0, 3, 4)}},
		{name: "Pad takes a row of pads", op: "com.microsoft.Pad", in: tensors{pair, tensor.Of(shape{1, 2}, []int64{1, 0})}, want: tensors{f32(shape{3}, 0, 2, 3)}},
		{name: "segments without their table", op: "com.microsoft.EmbedLayerNormalization", in: tensors{ids, ids, words, square, nil, pair, pair}, err: "segment_embedding"},
	})
}
