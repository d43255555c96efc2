package ops_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestZipMap(t *testing.T) {
	const op = "ai.onnx.ml.ZipMap"
	zipped := func(keys *tensor.Tensor, rows ...*tensor.Tensor) tensors {
		item := tensor.MapOf(keys.Type, tensor.Float32)
		for i, row := range rows {
			rows[i] = tensor.EncodeItems(item, keys, row).Tensor()
		}
		return tensors{tensor.EncodeItems(tensor.SequenceOf(item), rows...).Tensor()}
	}
	numbered := attrs{"classlabels_int64s": []int64{3, 5, 7}}
	check(t, []example{
		{name: "gives a map for each row", op: op, attrs: numbered, in: tensors{ramp(2, 3)}, want: zipped(list(3, 5, 7), ramp(3), f32(shape{3}, 3, 4, 5))},
		{name: "takes a vector for one row", op: op, attrs: attrs{"classlabels_strings": []string{"no", "yes"}}, in: tensors{ramp(2)}, want: zipped(shapedTexts(shape{2}, "no", "yes"), ramp(2))},
		{name: "takes no rows", op: op, attrs: numbered, in: tensors{ramp(0, 3)}, want: zipped(list(3, 5, 7))},
		{name: "refuses other columns", op: op, attrs: numbered, in: tensors{ramp(3, 2)}, err: "it has 3 labels, for scores of shape [3, 2]"},
		{name: "refuses two kinds of label", op: op, attrs: numbered.With("classlabels_strings", []string{"a"}), in: tensors{ramp(3)}, err: "exactly one of the attributes"},
	})
}
