package ops_test

import (
	"slices"
	"testing"
)

func TestMatMulInteger(t *testing.T) {
	const op, long = "MatMulInteger", 70000
	a, b := u8s(shape{2, 2}, 1, 2, 3, 4), i8s(shape{2, 3}, 1, 2, 3, -1, -2, -4)
	highest := slices.Repeat([]uint8{255}, long)
	check(t, []example{
		{name: "without zero points", op: op, in: tensors{a, b}, want: tensors{i32s(shape{2, 3}, -1, -2, -5, -1, -2, -7)}},
		{name: "a zero point for each row", op: op, in: tensors{a, b, u8s(shape{2}, 1, 4)}, want: tensors{i32s(shape{2, 3}, -1, -2, -4, -1, -2, -3)}},
		{name: "a zero point for each column", op: op, in: tensors{a, b, u8s(nil, 1), i8s(shape{3}, 0, 1, -4)},
			want: tensors{i32s(shape{2, 3}, -1, -3, 0, -1, -7, 14)}},
		{name: "zero points for each batch", op: op,
			in:   tensors{u8s(shape{2, 2, 1}, 9, 9, 9, 9), u8s(shape{2, 1, 2}, 5, 5, 5, 5), u8s(shape{2, 2, 1}, 8, 7, 6, 5), u8s(shape{2, 1, 1}, 4, 3)},
			want: tensors{i32s(shape{2, 2, 2}, 1, 1, 2, 2, 6, 6, 8, 8)}},
		{name: "a vector", op: op, in: tensors{u8s(shape{2}, 1, 2), b, nil, i8s(shape{3}, 1, 0, 0)}, want: tensors{i32s(shape{3}, -4, -2, -5)}},
		{name: "pairs of products do not saturate", op: op, in: tensors{u8s(shape{2}, 255, 255), i8s(shape{2}, -128, -128)}, want: tensors{i32s(nil, -65280)}},
		{name: "a long sum wraps around", op: op, in: tensors{u8s(shape{long}, highest...), u8s(shape{long}, highest...)}, want: tensors{i32s(nil, long*255*255-1<<32)}},
		{name: "no depth", op: op, in: tensors{u8s(shape{1, 0}), u8s(shape{0, 2}), u8s(nil, 3), u8s(nil, 4)}, want: tensors{i32s(shape{1, 2}, 0, 0)}},

		{name: "zero points along the depth", op: op, in: tensors{a, b, nil, i8s(shape{2, 1}, 0, 0)}, err: "one for each column"},
		{name: "too many zero points", op: op, in: tensors{a, b, u8s(shape{3}, 0, 0, 0)}, err: "one for each row"},
		{name: "a zero point of another type", op: op, in: tensors{a, b, i8s(nil, 0)}, err: "input 0 is uint8, but its zero point is int8"},
	})
}

func TestConvInteger(t *testing.T) {
	const op, many = "ConvInteger", 300
	x, w := u8s(shape{1, 1, 3}, 11, 12, 13), i8s(shape{2, 1, 2}, 1, 2, -1, 3)
	check(t, []example{
		{name: "pads with the zero point", op: op, attrs: attrs{"pads": []int64{1, 1}}, in: tensors{x, w, u8s(nil, 10)},
			want: tensors{i32s(shape{1, 2, 4}, 2, 5, 8, 3, 3, 5, 7, -3)}},
		{name: "a zero point for each filter", op: op, in: tensors{x, w, u8s(nil, 10), i8s(shape{2}, 1, -1)}, want: tensors{i32s(shape{1, 2, 2}, 2, 3, 8, 12)}},
		{name: "groups and strides", op: op, attrs: attrs{"group": int64(2), "strides": []int64{2}},
			in: tensors{i8s(shape{1, 2, 3}, -1, 0, 1, 2, 0, 3), u8s(shape{2, 1, 1}, 200, 100)}, want: tensors{i32s(shape{1, 2, 2}, -200, 200, 200, 300)}},
		{name: "more channels than a chunk", op: op,
			in:   tensors{u8s(shape{1, many, 1}, make([]uint8, many)...), u8s(shape{1, many, 1}, make([]uint8, many)...), u8s(nil, 2), u8s(nil, 3)},
			want: tensors{i32s(shape{1, 1, 1}, 6*many)}},

		{name: "several zero points for the input", op: op, in: tensors{x, w, u8s(shape{2}, 0, 0)}, err: "x_zero_point has shape [2]"},
		{name: "too many for the filters", op: op, in: tensors{x, w, nil, i8s(shape{3}, 0, 0, 0)}, err: "w_zero_point has shape [3]"},
	})
}
