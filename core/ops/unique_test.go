package ops_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestUnique(t *testing.T) {
	inOrder := attrs{"sorted": int64(0)}
	check(t, []example{
		{name: "sorts all the elements", op: "Unique", in: tensors{i64(shape{2, 2}, 2, -1, 2, 0)},
			want: tensors{list(-1, 0, 2), list(1, 3, 0), list(2, 0, 2, 1), list(1, 1, 2)}},
		{name: "keeps the order of appearance", op: "Unique", attrs: inOrder, in: tensors{floatList(2, 1, 1, 3, 2)},
			want: tensors{floatList(2, 1, 3), list(0, 1, 3), list(0, 1, 1, 2, 0), list(2, 2, 1)}},
		{name: "compares whole columns", op: "Unique", attrs: attrs{"axis": int64(-1)}, in: tensors{f32(shape{2, 3}, 1, 1, 1, 5, 4, 5)},
			want: tensors{f32(shape{2, 2}, 1, 1, 4, 5), list(1, 0), list(1, 0, 1), list(1, 2)}},
		{name: "takes all NaNs for one", op: "Unique", in: tensors{floatList(nan, 1, nan)}, want: tensors{floatList(1, nan)}},
		{name: "tells large integers apart", op: "Unique", in: tensors{list(1<<60+1, 1<<60)}, want: tensors{list(1<<60, 1<<60+1)}},
		{name: "sorts strings", op: "Unique", in: tensors{tensor.EncodeStrings(shape{3}, []string{"b", "", "b"}).Tensor()},
			want: tensors{tensor.EncodeStrings(shape{2}, []string{"", "b"}).Tensor(), list(1, 0)}},
		{name: "takes an empty input", op: "Unique", in: tensors{ramp(2, 0)}, want: tensors{ramp(0), list(), list(), list()}},
		{name: "takes empty slices for equal", op: "Unique", attrs: attrs{"axis": int64(0)}, in: tensors{ramp(2, 0)}, want: tensors{ramp(1, 0), list(0), list(0, 0), list(2)}},
		{name: "needs the axis", op: "Unique", attrs: attrs{"axis": int64(1)}, in: tensors{ramp(2)}, err: "axis 1 is out of range"},
	})
}
