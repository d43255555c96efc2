package ops_test

import "testing"

func TestCol2Im(t *testing.T) {
	check(t, []example{
		{name: "blocks add up where they overlap", op: "Col2Im", in: tensors{i64(shape{1, 2, 2}, 1, 2, 10, 20), list(3), list(2)}, want: tensors{i64(shape{1, 1, 3}, 1, 12, 20)}},
		{
			name: "strides, dilations and pads are those of the blocks", op: "Col2Im", attrs: attrs{"strides": []int64{3}, "dilations": []int64{2}, "pads": []int64{1, 0}},
			in: tensors{ramp(1, 4, 2), list(6), list(2)}, want: tensors{f32(shape{1, 2, 6}, 0, 2, 1, 0, 3, 0, 0, 6, 5, 0, 7, 0)},
		},
		{name: "two axes", op: "Col2Im", in: tensors{ramp(1, 2, 2), list(2, 2), list(2, 1)}, want: tensors{ramp(1, 1, 2, 2)}},

		{name: "bools that overlap are joined by or", op: "Col2Im", in: tensors{truths(false, true, true, false).Reshaped(shape{1, 2, 2}), list(3), list(2)}, want: tensors{truths(false, true, false).Reshaped(shape{1, 1, 3})}},
		{
			name: "strings are put in place", op: "Col2Im", attrs: attrs{"strides": []int64{2}},
			in: tensors{spelled("a", "c", "b", "d").Reshaped(shape{1, 2, 2}), list(5), list(2)}, want: tensors{spelled("a", "b", "c", "d", "").Reshaped(shape{1, 1, 5})},
		},
		{name: "strings cannot overlap", op: "Col2Im", in: tensors{spelled("a", "c", "b", "d").Reshaped(shape{1, 2, 2}), list(3), list(2)}, err: "strings have no sum"},
		{name: "the blocks must fill the image", op: "Col2Im", in: tensors{ramp(1, 2, 2), list(4), list(2)}, err: "expected [N, a multiple of 2, 3]"},
		{name: "a block is not empty", op: "Col2Im", in: tensors{ramp(1, 2, 2), list(4), list(0)}, err: "the kernel is [0]"},
	})
}

func TestMaxUnpool(t *testing.T) {
	pairs, x := attrs{"kernel_shape": []int64{2}, "strides": []int64{2}}, f32(shape{1, 2, 1}, 7, 8)
	indices := func(first, second int64) tensors { return tensors{x, i64(shape{1, 2, 1}, first, second)} }
	check(t, []example{
		{name: "the rest is zeros", op: "MaxUnpool", attrs: pairs, in: indices(1, 2), want: tensors{f32(shape{1, 2, 2}, 0, 7, 8, 0)}},
		{name: "it undoes a MaxPool of the stated shape", op: "MaxUnpool", attrs: pairs, in: append(indices(1, 3), list(1, 2, 3)), want: tensors{f32(shape{1, 2, 3}, 0, 7, 0, 8, 0, 0)}},
		{name: "indices that only the least shape could give are padded", op: "MaxUnpool", attrs: pairs, in: append(indices(1, 2), list(1, 2, 3)), want: tensors{f32(shape{1, 2, 3}, 0, 7, 0, 8, 0, 0)}},

		{name: "an index must be in range", op: "MaxUnpool", attrs: pairs, in: indices(0, 4), err: "index 4 is out of range"},
		{name: "the stated shape keeps the channels", op: "MaxUnpool", attrs: pairs, in: append(indices(0, 1), list(1, 1, 4)), err: "output_shape is [1, 1, 4]"},
	})
}
