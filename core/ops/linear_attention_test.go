package ops_test

import (
	"math"
	"testing"

	"github.com/plait-runtime/plait/core/ops"
)

func TestLinearAttention(t *testing.T) {
	const op = ops.OpLinearAttention
	q, k, v := f32(shape{1, 2, 1, 2}, 1, 0, 1, 1), f32(shape{1, 2, 1, 2}, 1, 0, 0, 2), f32(shape{1, 2, 1, 1}, 3, 5)
	state, halving := f32(shape{1, 1, 2, 1}, 4, 8), float32(-math.Ln2)
	results := func(first, second, top, bottom float32) tensors {
		return tensors{f32(shape{1, 2, 1, 1}, first, second), f32(shape{1, 1, 2, 1}, top, bottom)}
	}
	check(t, []example{
		{name: "sums outer products", op: op, in: tensors{q, k, v, state}, want: results(7, 25, 7, 18)},
		{name: "each row decays by itself", op: op, in: tensors{q, k, v, state, f32(shape{2}, 0, halving)}, want: results(7, 19, 7, 12)},
		{name: "beta corrects what the decayed state recalls", op: op, in: tensors{q, k, v, state, f32(shape{}, halving), f32(shape{2, 1, 1}, 1, 0.5)},
			want: results(3, 4.5, 1.5, 3)},
		{name: "heads of queries share a state", op: op, in: tensors{ramp(1, 1, 2, 2), ramp(1, 1, 1, 2), f32(shape{1, 1, 1, 1}, 1), state},
			want: tensors{f32(shape{1, 1, 2, 1}, 9, 35), f32(shape{1, 1, 2, 1}, 4, 9)}},
		{name: "no tokens leave the state", op: op, in: tensors{ramp(1, 0, 1, 2), ramp(1, 0, 1, 2), ramp(1, 0, 1, 1), state}, want: tensors{ramp(1, 0, 1, 1), state}},

		{name: "a state of another shape", op: op, in: tensors{q, k, v, ramp(1, 1, 1, 2)}, want: make(tensors, 2), err: "expected [1, 1, 2, 1]"},
		{name: "a beta for each row", op: op, in: tensors{q, k, v, state, nil, k}, want: make(tensors, 2), err: "cannot broadcast beta"},
	})
}
