package ops_test

import (
	"math"
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestNonZero(t *testing.T) {
	long := make([]int8, 600)
	long[255], long[256], long[599] = 1, -1, 1
	check(t, []example{
		{name: "gives a row for each axis", op: "NonZero", in: tensors{f32(shape{2, 1, 3}, 1, 0, 2, 0, 3, 0)},
			want: tensors{i64(shape{3, 3}, 0, 0, 1, 0, 0, 0, 0, 2, 1)}},
		{name: "counts NaN and not a negative zero", op: "NonZero", in: tensors{f32(shape{3}, nan, float32(math.Copysign(0, -1)), 1)},
			want: tensors{i64(shape{1, 2}, 0, 2)}},
		{name: "takes bools", op: "NonZero", in: tensors{tensor.Vector(false, true)}, want: tensors{i64(shape{1, 1}, 1)}},
		{name: "crosses chunks", op: "NonZero", in: tensors{tensor.Vector(long...)}, want: tensors{i64(shape{1, 3}, 255, 256, 599)}},
		{name: "finds none", op: "NonZero", in: tensors{i64(shape{1, 2}, 0, 0)}, want: tensors{i64(shape{2, 0})}},
		{name: "takes an empty input", op: "NonZero", in: tensors{f32(shape{0, 3})}, want: tensors{i64(shape{2, 0})}},
		{name: "takes a scalar for a vector", op: "NonZero", in: tensors{f32(shape{}, 2)}, want: tensors{i64(shape{1, 1}, 0)}},
		{name: "takes a scalar zero", op: "NonZero", in: tensors{f32(shape{}, 0)}, want: tensors{i64(shape{1, 0})}},
	})
}
