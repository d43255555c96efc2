package expand_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestCompress(t *testing.T) {
	square, second := f32(shape{2, 2}, 1, 2, 3, 4), tensor.Vector(false, true)
	check(t, []example{
		{name: "picks slices", op: "Compress", attrs: attrs{"axis": -1}, in: tensors{square, second}, want: tensors{f32(shape{2, 1}, 2, 4)}},
		{name: "flattens, and drops what is past the condition", op: "Compress", in: tensors{square, second}, want: tensors{f32(shape{1}, 2)}},
		{name: "may pick none", op: "Compress", attrs: attrs{"axis": 0}, in: tensors{square, tensor.Vector(false)}, want: tensors{f32(shape{0, 2})}},
		{name: "needs a vector", op: "Compress", in: tensors{square, tensor.Scalar(true)}, err: "expected one axis"},
	})
}
