package ops_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

// These leave nothing to chance. The draws themselves are tested through sessions, in test_random.py.
func TestRandom(t *testing.T) {
	check(t, []example{
		{name: "RandomNormal has its mean", op: "RandomNormal", attrs: attrs{"shape": []int64{2}, "mean": float32(3), "scale": float32(0)}, want: tensors{floatList(3, 3)}},
		{name: "RandomUniformLike takes any input", op: "RandomUniformLike", attrs: attrs{"low": float32(1), "dtype": int64(tensor.Float64)}, in: tensors{list(7)}, want: tensors{tensor.Vector(1.0)}},
		{name: "RandomNormalLike gives only floats", op: "RandomNormalLike", in: tensors{list(7)}, err: "its output would be int64"},
		{name: "RandomNormal needs sizes", op: "RandomNormal", attrs: attrs{"shape": []int64{-1}}, err: "negative size"},
		{name: "Multinomial never draws the impossible", op: "Multinomial", attrs: attrs{"sample_size": int64(2)}, in: tensors{f32(shape{2, 3}, -inf, 1e30, -inf, -inf, -inf, -1e30)},
			want: tensors{tensor.Of(shape{2, 2}, []int32{1, 1, 2, 2})}},
		{name: "Multinomial needs a possible class", op: "Multinomial", in: tensors{f32(shape{1, 1}, -inf)}, err: "of row 0 is -Inf"},
		{name: "Multinomial needs a class", op: "Multinomial", in: tensors{ramp(1, 0)}, err: "one class or more"},
	})
}
