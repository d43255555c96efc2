package ops_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestDet(t *testing.T) {
	check(t, []example{
		{name: "takes a batch, and pivots", op: "Det", in: tensors{f32(shape{2, 2, 2}, 0, 2, 3, 0, 4, 1, 2, 3)}, want: tensors{floatList(-6, 10)}},
		{name: "of a singular matrix is 0", op: "Det", in: tensors{f32(shape{2, 2}, 0, 1, 0, 2)}, want: tensors{f32(shape{}, 0)}},
		{name: "of no rows is 1", op: "Det", in: tensors{ramp(2, 0, 0)}, want: tensors{floatList(1, 1)}},
		{name: "does not overflow on its way", op: "Det", in: tensors{tensor.Of(shape{3, 3}, []float64{1e200, 0, 0, 0, 1e200, 0, 0, 0, 1e-300})}, want: tensors{tensor.Scalar(1e100)}},
		{name: "needs squares", op: "Det", in: tensors{ramp(2, 3)}, err: "expected square matrices"},
	})
}
