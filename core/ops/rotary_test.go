package ops_test

import "testing"

func TestRotaryEmbedding(t *testing.T) {
	const op = "RotaryEmbedding"
	// The first position leaves all as it is, and the second turns the first pair by a quarter.
	cos, sin := f32(shape{2, 2}, 1, 1, 0, 1), f32(shape{2, 2}, 0, 0, 1, 0)
	second := i64(shape{1, 1}, 1)
	check(t, []example{
		{name: "pairs the halves of a head", op: op, in: tensors{ramp(1, 2, 1, 4), cos, sin, second},
			want: tensors{f32(shape{1, 2, 1, 4}, -2, 1, 0, 3, -6, 5, 4, 7)}},
		{name: "or neighbours", op: op, attrs: attrs{"interleaved": int64(1), "num_heads": int64(2)}, in: tensors{ramp(1, 1, 8), cos, sin, second},
			want: tensors{f32(shape{1, 1, 8}, -1, 0, 2, 3, -5, 4, 6, 7)}},
		{name: "leaves the rest of a head", op: op, attrs: attrs{"rotary_embedding_dim": int64(4)}, in: tensors{ramp(1, 1, 1, 5), cos, sin, second},
			want: tensors{f32(shape{1, 1, 1, 5}, -2, 1, 0, 3, 4)}},
		{name: "each of a batch has its own positions", op: op, in: tensors{ramp(2, 1, 4), cos, sin, i64(shape{2, 1}, 1, 0)},
			want: tensors{f32(shape{2, 1, 4}, -2, 1, 0, 3, 4, 5, 6, 7)}},
		{name: "without positions the tables have a row for each token", op: op,
			in:   tensors{ramp(2, 1, 2, 2), f32(shape{1, 2, 1}, 1, 0), f32(shape{1, 2, 1}, 0, 1)},
			want: tensors{f32(shape{2, 1, 2, 2}, 0, 1, -3, 2, 4, 5, -7, 6)}},
		{name: "heads of no size", op: op, in: tensors{ramp(1, 1, 1, 0), ramp(1, 1, 0), ramp(1, 1, 0)}, err: "cannot split input"},

		{name: "a position past the tables", op: op, in: tensors{ramp(1, 1, 4), cos, sin, i64(shape{1, 1}, 2)}, err: "position 2 is out of range"},
		{name: "too few positions", op: op, in: tensors{ramp(1, 2, 4), cos, sin, second}, err: "angles for [1, 1] tokens"},
		{name: "tables that are too narrow", op: op, in: tensors{ramp(1, 1, 1, 6), cos, sin, second}, err: "does not fit heads of size 6"},
		{name: "tables that are too wide", op: op, attrs: attrs{"rotary_embedding_dim": int64(4)}, in: tensors{ramp(1, 1, 1, 2), cos, sin, second}, err: "does not fit"},
		{name: "tables that differ", op: op, in: tensors{ramp(1, 1, 4), cos, ramp(1, 2), second}, err: "must have one shape"},
		{name: "part of heads of no known size", op: op, attrs: attrs{"rotary_embedding_dim": int64(4)}, in: tensors{ramp(1, 1, 8), cos, sin, second}, err: "needs num_heads"},
		{name: "uneven heads", op: op, attrs: attrs{"num_heads": int64(2)}, in: tensors{ramp(1, 1, 9), cos, sin, second}, err: "cannot split input"},
	})
}
