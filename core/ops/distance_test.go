package ops_test

import (
	"testing"
)

func TestCDist(t *testing.T) {
	const op = "com.microsoft.CDist"
	check(t, []example{
		{name: "squares by default", op: op, in: tensors{ramp(2, 1), ramp(5, 1)}, want: tensors{f32(shape{2, 5}, 0, 1, 4, 9, 16, 1, 0, 1, 4, 9)}},
		{name: "is exact far from zero", op: op, attrs: attrs{"metric": "euclidean"},
			in: tensors{f32(shape{1, 2}, 1e6, 1e6), f32(shape{1, 2}, 1e6+3, 1e6-4)}, want: tensors{f32(shape{1, 1}, 5)}},
		{name: "takes empty rows", op: op, in: tensors{ramp(1, 0), ramp(2, 0)}, want: tensors{f32(shape{1, 2}, 0, 0)}},
		{name: "refuses rows of other lengths", op: op, in: tensors{ramp(1, 2), ramp(1, 3)}, err: "cannot compare the rows"},
	})
}
