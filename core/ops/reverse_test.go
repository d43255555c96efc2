package ops_test

import "testing"

func TestReverseSequence(t *testing.T) {
	const op = "ReverseSequence"
	batchFirst := attrs{"batch_axis": int64(0), "time_axis": int64(1)}
	check(t, []example{
		{name: "has time first", op: op, in: tensors{ramp(3, 2), list(2, 3)}, want: tensors{f32(shape{3, 2}, 2, 5, 0, 3, 4, 1)}},
		{name: "moves whole steps, and may move none", op: op, attrs: batchFirst, in: tensors{ramp(2, 2, 2), list(0, 2)}, want: tensors{f32(shape{2, 2, 2}, 0, 1, 2, 3, 6, 7, 4, 5)}},
		{name: "needs lengths that fit", op: op, in: tensors{ramp(2, 1), list(3)}, err: "sequence_lens has 3, expected 0 to 2"},
		{name: "needs a length for each sequence", op: op, in: tensors{ramp(2, 2), list(1)}, err: "expected [2]"},
		{name: "needs two different axes", op: op, attrs: attrs{"batch_axis": int64(0)}, in: tensors{ramp(1, 1), list(1)}, err: "are 0 and 0"},
	})
}
