package ops_test

import (
	"math"
	"testing"
)

func TestArgMaxAndArgMin(t *testing.T) {
	x := f32(shape{2, 3}, 1, 5, 5, 4, 2, 2)
	rows := attrs{"axis": int64(-1), "keepdims": int64(0)}
	check(t, []example{
		{name: "the axis is 0, and is kept", op: "ArgMax", in: tensors{x}, want: tensors{i64(shape{1, 3}, 1, 0, 0)}},
		{name: "the first of equals wins", op: "ArgMin", attrs: rows, in: tensors{x}, want: tensors{list(0, 1)}},
		{name: "or the last, on request", op: "ArgMax", attrs: rows.With("select_last_index", int64(1)), in: tensors{x}, want: tensors{list(2, 0)}},
		{name: "NaN wins", op: "ArgMin", in: tensors{f32(shape{4}, 1, nan, 0, nan)}, want: tensors{list(1)}},
		{name: "int64 is exact", op: "ArgMax", in: tensors{list(math.MaxInt64-1, math.MaxInt64)}, want: tensors{list(1)}},
		{name: "an axis runs past one chunk", op: "ArgMax", attrs: attrs{"axis": int64(1)}, in: tensors{ramp(2, 600, 2)}, want: tensors{i64(shape{2, 1, 2}, 599, 599, 599, 599)}},
		{name: "an empty batch is empty", op: "ArgMax", attrs: rows, in: tensors{ramp(0, 3)}, want: tensors{list()}},

		{name: "the axis must not be empty", op: "ArgMax", in: tensors{ramp(0, 3)}, err: "axis 0 of [0, 3] is empty"},
		{name: "a scalar has no axis", op: "ArgMin", in: tensors{ramp()}, err: "axis 0 is out of range for rank 0"},
	})
}
