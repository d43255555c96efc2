package ops_test

import (
	"math"
	"testing"
)

func TestTrilu(t *testing.T) {
	check(t, []example{
		{name: "Trilu keeps the top of each matrix", op: "Trilu", in: tensors{ramp(2, 2, 2)}, want: tensors{f32(shape{2, 2, 2}, 0, 1, 0, 3, 4, 5, 0, 7)}},
		{name: "Trilu keeps what is below a diagonal", op: "Trilu", attrs: attrs{"upper": int64(0)}, in: tensors{ramp(2, 3), i64(shape{}, -1)}, want: tensors{f32(shape{2, 3}, 0, 0, 0, 3, 0, 0)}},
		{name: "Trilu takes any diagonal", op: "Trilu", attrs: attrs{"upper": int64(0)}, in: tensors{ramp(2, 3), i64(shape{}, math.MaxInt64)}, want: tensors{ramp(2, 3)}},
		{name: "Trilu of nothing is empty", op: "Trilu", in: tensors{ramp(0, 3)}, want: tensors{ramp(0, 3)}},
		{name: "Trilu needs a matrix", op: "Trilu", in: tensors{ramp(3)}, err: `expected 2 axes or more`},
		{name: "Trilu takes one diagonal", op: "Trilu", in: tensors{ramp(2, 2), list()}, err: `k has shape [0]`},
	})
}
