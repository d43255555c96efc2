package ops_test

import (
	"math"
	"testing"

	"github.com/plait-runtime/plait/core/ops"
)

func TestTensorScatter(t *testing.T) {
	const op = "TensorScatter"
	cache, update := ramp(2, 3, 1), f32(shape{2, 2, 1}, 6, 7, 8, 9)
	check(t, []example{
		{name: "writes at the start", op: op, in: tensors{cache, update}, want: tensors{f32(shape{2, 3, 1}, 6, 7, 2, 8, 9, 5)}},
		{name: "or where each of the batch says", op: op, in: tensors{cache, update, list(1, 0)}, want: tensors{f32(shape{2, 3, 1}, 0, 6, 7, 8, 9, 5)}},
		{name: "wraps around", op: op, attrs: attrs{"mode": "circular"}, in: tensors{cache, update, list(5, -2)}, want: tensors{f32(shape{2, 3, 1}, 7, 1, 6, 3, 8, 9)}},
		{name: "all heads share a place", op: op, attrs: attrs{"axis": int64(2)}, in: tensors{ramp(1, 2, 2), f32(shape{1, 2, 1}, 8, 9), list(1)},
			want: tensors{f32(shape{1, 2, 2}, 0, 8, 2, 9)}},

		{name: "past the end", op: op, in: tensors{cache, update, list(0, math.MaxInt64)}, err: "cannot write 2 tokens at 9223372036854775807 in a cache of 3"},
		{name: "before the start", op: op, in: tensors{cache, update, list(-1, 0)}, err: "cannot write 2 tokens at -1"},
		{name: "an update longer than the cache", op: op, attrs: attrs{"mode": "circular"}, in: tensors{update, cache}, err: "longer than the cache"},
		{name: "along the batch", op: op, attrs: attrs{"axis": int64(0)}, in: tensors{cache, cache}, err: "along axis 0"},
		{name: "too few places", op: op, in: tensors{cache, update, list(0)}, err: "expected [2]"},
	})
}

func TestAppend(t *testing.T) {
	const op = ops.OpAppend
	cache, update := f32(shape{2, 1, 2, 1}, 1, 2, 3, nan), f32(shape{2, 1, 1, 1}, 8, 9)
	check(t, []example{
		{name: "grows to the length", op: op, in: tensors{cache, update, list(2, 1), list(3)}, want: tensors{f32(shape{2, 1, 3, 1}, 1, 2, 8, 3, 9, 0)}},
		{name: "keeps a longer buffer", op: op, in: tensors{cache, update, list(1, 0), list(1)}, want: tensors{f32(shape{2, 1, 2, 1}, 1, 8, 9, 0)}},
		{name: "more filled than there is", op: op, in: tensors{cache, update, list(3, 0), list(9)}, err: "3 tokens are said to lie in a cache of 2"},
		{name: "no room", op: op, in: tensors{cache, update, list(2, 0), list(2)}, err: "cannot write 1 tokens at 2"},
		{name: "a huge length", op: op, in: tensors{cache, update, list(0, 0), list(math.MaxInt64)}, err: "too large"},
	})
}
