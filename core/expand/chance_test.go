package expand_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

// These leave nothing to chance. The draws themselves are tested through sessions, in test_random.py.
func TestDropoutAndBernoulli(t *testing.T) {
	x, kept := f32(shape{2}, -1, 3), tensor.Vector(true, true)
	check(t, []example{
		{name: "Dropout keeps all by default", op: "Dropout", in: tensors{x, f32(shape{}, 0.9)}, want: tensors{x, kept}},
		{name: "Dropout keeps all if a run says not to train", op: "Dropout", in: tensors{x, f32(shape{}, 0.99), tensor.Scalar(false)}, want: tensors{x, kept}},
		{name: "Dropout keeps all at a ratio of 0", op: "Dropout", attrs: attrs{"seed": 1}, in: tensors{x, f32(shape{}, 0), tensor.Scalar(true)}, want: tensors{x, kept}},
		{name: "Dropout gives zeros at a ratio of 1", op: "Dropout", in: tensors{x, f32(shape{}, 1), tensor.Scalar(true)}, want: tensors{f32(shape{2}, 0, 0), tensor.Vector(false, false)}},
		{name: "Dropout had a mask of floats", op: "Dropout", version: 7, attrs: attrs{"ratio": float32(0.9)}, in: tensors{x}, want: tensors{x, f32(shape{2}, 1, 1)}},
		{name: "Dropout had a flag for tests", op: "Dropout", version: 6, attrs: attrs{"ratio": float32(1), "is_test": 1}, in: tensors{x}, want: tensors{x}},
		{name: "Dropout trained without that flag", op: "Dropout", version: 6, attrs: attrs{"ratio": float32(1)}, in: tensors{x}, want: tensors{f32(shape{2}, 0, 0)}},
		{name: "Bernoulli gives 1 with the chance p", op: "Bernoulli", in: tensors{f32(shape{2}, 0, 1)}, want: tensors{f32(shape{2}, 0, 1)}},
		{name: "Bernoulli takes a type", op: "Bernoulli", attrs: attrs{"dtype": int(tensor.Bool), "seed": float32(1)}, in: tensors{f32(shape{2}, 1, 1)}, want: tensors{kept}},
	})
}
