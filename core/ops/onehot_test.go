package ops_test

import (
	"math"
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestOneHot(t *testing.T) {
	values := list(5, 1<<60+1)
	check(t, []example{
		{name: "counts back from the depth", op: "OneHot", in: tensors{list(0, -1), list(2), values}, want: tensors{i64(shape{2, 2}, 1<<60+1, 5, 5, 1<<60+1)}},
		{name: "did not in opset 9", op: "OneHot", version: 9, in: tensors{list(-1), list(2), values}, want: tensors{i64(shape{1, 2}, 5, 5)}},
		{name: "marks nothing out of range", op: "OneHot", in: tensors{floatList(1, -2, nan, inf), list(1), values}, want: tensors{i64(shape{4, 1}, 5, 5, 5, 5)}},
		{name: "truncates floats", op: "OneHot", attrs: attrs{"axis": int64(0)}, in: tensors{floatList(1.9, -0.5, 0), f32(shape{}, 2.7), floatList(0, 1)},
			want: tensors{f32(shape{2, 3}, 0, 1, 1, 1, 0, 0)}},
		{name: "needs a depth that is a size", op: "OneHot", in: tensors{list(0), list(-1), values}, err: "depth is -1"},
		{name: "needs two values", op: "OneHot", in: tensors{list(0), list(1), list(1)}, err: "expected two elements"},
	})
}

func TestHardmax(t *testing.T) {
	x := f32(shape{1, 2, 2}, 1, 3, 3, 2)
	check(t, []example{
		{name: "marks along one axis", op: "Hardmax", attrs: attrs{"axis": int64(1)}, in: tensors{x}, want: tensors{f32(shape{1, 2, 2}, 0, 1, 1, 0)}},
		{name: "flattened before opset 13, and marks the first in a tie", op: "Hardmax", version: 11, in: tensors{x}, want: tensors{f32(shape{1, 2, 2}, 0, 1, 0, 0)}},
		{name: "takes an empty axis", op: "Hardmax", in: tensors{ramp(2, 0)}, want: tensors{ramp(2, 0)}},
	})
}

func TestEyeLike(t *testing.T) {
	check(t, []example{
		{name: "takes a lower diagonal and a type", op: "EyeLike", attrs: attrs{"k": int64(-1), "dtype": int64(tensor.Int64)}, in: tensors{ramp(3, 2)}, want: tensors{i64(shape{3, 2}, 0, 0, 1, 0, 0, 1)}},
		{name: "takes an upper diagonal", op: "EyeLike", attrs: attrs{"k": int64(1)}, in: tensors{ramp(2, 2)}, want: tensors{f32(shape{2, 2}, 0, 1, 0, 0)}},
		{name: "takes a diagonal far outside", op: "EyeLike", attrs: attrs{"k": int64(math.MinInt64)}, in: tensors{ramp(1, 2)}, want: tensors{f32(shape{1, 2}, 0, 0)}},
		{name: "needs a matrix", op: "EyeLike", in: tensors{ramp(2)}, err: "expected 2 axes"},
		{name: "refuses strings", op: "EyeLike", attrs: attrs{"dtype": int64(tensor.String)}, in: tensors{ramp(1, 1)}, err: "its output would be string"},
	})
}
