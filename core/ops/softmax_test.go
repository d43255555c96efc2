package ops_test

import (
	"math"
	"testing"
)

func TestSoftmax(t *testing.T) {
	x := f32(shape{1, 2, 2}, 0, 0, math.Ln2, -inf)
	check(t, []example{
		{name: "the axis is the last", op: "Softmax", in: tensors{x}, want: tensors{f32(shape{1, 2, 2}, 0.5, 0.5, 1, 0)}},
		{name: "an inner axis", op: "Softmax", attrs: attrs{"axis": int64(1)}, in: tensors{x}, want: tensors{f32(shape{1, 2, 2}, 1.0/3, 1, 2.0/3, 0)}},
		{name: "before 13, a row is all from axis 1 on", op: "Softmax", version: 12, in: tensors{x}, want: tensors{f32(shape{1, 2, 2}, 0.25, 0.25, 0.5, 0)}},
		{name: "large values do not overflow", op: "Softmax", in: tensors{f32(shape{2, 2}, 3e38, 3e38, -3e38, -3e38)}, want: tensors{f32(shape{2, 2}, 0.5, 0.5, 0.5, 0.5)}},
		{name: "NaN spoils only its row", op: "Softmax", in: tensors{f32(shape{2, 2}, 0, nan, 1, 1)}, want: tensors{f32(shape{2, 2}, nan, nan, 0.5, 0.5)}},
		{name: "an empty axis is empty", op: "Softmax", in: tensors{ramp(2, 0)}, want: tensors{ramp(2, 0)}},
		{name: "LogSoftmax does not underflow", op: "LogSoftmax", in: tensors{f32(shape{3}, 5, 5, -995)}, want: tensors{f32(shape{3}, -math.Ln2, -math.Ln2, -1000-math.Ln2)}},

		{name: "the axis must be in range", op: "LogSoftmax", attrs: attrs{"axis": int64(-3)}, in: tensors{ramp(2, 2)}, err: "axis -3 is out of range for rank 2"},
	})
}
