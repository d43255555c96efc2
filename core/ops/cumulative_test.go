package ops_test

import "testing"

func TestCumulative(t *testing.T) {
	check(t, []example{
		{name: "CumSum sums down columns", op: "CumSum", in: tensors{ramp(2, 2), i64(shape{}, 0)}, want: tensors{f32(shape{2, 2}, 0, 1, 2, 4)}},
		{name: "CumSum sums what comes after", op: "CumSum", attrs: attrs{"exclusive": int64(1), "reverse": int64(1)}, in: tensors{ramp(2, 3), list(-1)}, want: tensors{f32(shape{2, 3}, 3, 2, 0, 9, 5, 0)}},
		{name: "CumSum keeps every bit of an int64", op: "CumSum", in: tensors{list(1<<60, 1), list(0)}, want: tensors{list(1<<60, 1<<60+1)}},
		{name: "CumSum of nothing is empty", op: "CumSum", in: tensors{ramp(0, 2), list(0)}, want: tensors{ramp(0, 2)}},
		{name: "CumProd", op: "CumProd", in: tensors{list(3, 1<<31, 1<<29+1), list(0)}, want: tensors{list(3, 3<<31, 3<<60+3<<31)}},
		{name: "CumProd starts from 1", op: "CumProd", attrs: attrs{"exclusive": int64(1), "reverse": int64(1)}, in: tensors{floatList(1, 2, 3), list(0)}, want: tensors{floatList(6, 3, 1)}},
		{name: "CumSum needs the axis", op: "CumSum", in: tensors{ramp(2), list(1)}, err: `axis 1 is out of range`},
		{name: "CumSum takes one axis", op: "CumSum", in: tensors{ramp(2), list()}, err: `axis has shape [0]`},
	})
}
