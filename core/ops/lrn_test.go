package ops_test

import "testing"

func TestLRN(t *testing.T) {
	check(t, []example{
		{
			name: "an even size reaches further up, and stays in its item", op: "LRN", attrs: attrs{"size": int64(2), "alpha": float32(2), "beta": float32(0.5), "bias": float32(0)},
			in: tensors{f32(shape{2, 2, 1}, 3, 4, 4, -3)}, want: tensors{f32(shape{2, 2, 1}, 0.6, 1, 0.8, -1)},
		},
		{name: "the default power is three quarters", op: "LRN", attrs: attrs{"size": int64(3), "alpha": float32(45)}, in: tensors{allOnes(1, 1)}, want: tensors{f32(shape{1, 1}, 0.125)}},

		{name: "the size is positive", op: "LRN", attrs: attrs{"size": int64(0)}, in: tensors{allOnes(1, 1)}, err: `"size" is 0`},
	})
}
