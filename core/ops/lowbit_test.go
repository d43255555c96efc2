package ops_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

func TestMatMulNBits(t *testing.T) {
	const op = ops.MatMulNBits
	sized := func(depth, columns, bits, block int64) attrs {
		return attrs{"K": depth, "N": columns, "bits": bits, "block_size": block, "accuracy_level": int64(4)}
	}
	// The columns are 9 10 | 11 12 | 13 and 1 2 | 3 4 | 5.
	five, b := sized(5, 2, 4, 2), u8s(shape{2, 3, 1}, 0xa9, 0xcb, 0xfd, 0x21, 0x43, 0xf5)
	a, scales := f32(shape{2, 5}, 1, 1, 1, 1, 1, 0, 0, 0, 0, 1), f32(shape{2, 3}, 1, 10, 100, 1, 1, 1)
	check(t, []example{
		{name: "the zero point is the middle by default", op: op, attrs: five, in: tensors{a, b, scales}, want: tensors{f32(shape{2, 2}, 573, -25, 500, -3)}},
		{name: "packed zero points start at a byte for each column", op: op, attrs: five, in: tensors{a, b, scales, u8s(shape{4}, 0xb9, 0xfc, 0x31, 0xf2)},
			want: tensors{f32(shape{2, 2}, 111, 5, 100, 3)}},
		{name: "float zero points and a bias", op: op, attrs: five, in: tensors{a, b, scales, f32(shape{6}, 9.5, 11.5, 13, 0, 0, 0.5), nil, f32(shape{2}, 7, 1)},
			want: tensors{f32(shape{2, 2}, 7, 15.5, 7, 5.5)}},
		{name: "g_idx picks each row's block", op: op, attrs: five, in: tensors{a, b, scales, u8s(shape{2, 2}, 0x88, 0x09, 0, 0), i32s(shape{5}, 2, 2, 1, 0, 0)},
			want: tensors{f32(shape{2, 2}, 139, 15, 5, 5)}},
		{name: "2 bits", op: op, attrs: sized(4, 1, 2, 4), in: tensors{f32(shape{4}, 1, 10, 100, 1000), u8s(shape{1, 1, 1}, 0b11_10_01_00), f32(shape{1}, 1)},
			want: tensors{f32(shape{1}, 988)}},
		{name: "8 bits", op: op, attrs: sized(2, 1, 8, 1), in: tensors{f32(shape{1, 1, 2}, 1, 1), u8s(shape{1, 2, 1}, 0, 255), f32(shape{2}, 1, 2)},
			want: tensors{f32(shape{1, 1, 1}, 126)}},
		{name: "no rows", op: op, attrs: five, in: tensors{f32(shape{0, 5}), b, scales}, want: tensors{f32(shape{0, 2})}},
		{name: "no depth", op: op, attrs: sized(0, 1, 4, 16), in: tensors{f32(shape{0}), u8s(shape{1, 0, 8}), f32(shape{0})}, want: tensors{f32(shape{1}, 0)}},

		{name: "another depth", op: op, attrs: five, in: tensors{ramp(2, 4), b, scales}, err: "cannot multiply [2, 4] by [5, 2]"},
		{name: "too few weights", op: op, attrs: sized(5, 3, 4, 2), in: tensors{a, b, scales}, err: "input B has shape [2, 3, 1], expected [3, 3, 1]"},
		{name: "too few zero points", op: op, attrs: five, in: tensors{a, b, scales, u8s(shape{3}, 0, 0, 0)}, err: "input zero_points has shape [3]"},
		{name: "a block out of range", op: op, attrs: five, in: tensors{a, b, scales, nil, i32s(shape{5}, 0, 0, 3, 0, 0)}, err: "g_idx holds 3"},
		{name: "blocks that split a byte", op: op, attrs: sized(5, 2, 4, 3), in: tensors{a, b, scales}, err: "blocks of whole bytes"},
		{name: "3 bits", op: op, attrs: sized(5, 2, 3, 8), in: tensors{a, b, scales}, err: "expected 2, 4 or 8"},
	})
}

func TestGatherBlockQuantized(t *testing.T) {
	const op = ops.GatherBlockQuantized
	pairs := attrs{"block_size": int64(2)}
	table, scales := codesOf(tensor.Int4, shape{2, 3}, 1, 2, 3, -4, -5, -6), f32(shape{2, 2}, 1, 2, 3, 4)
	bytes, unit := u8s(shape{2, 3}, 0x21, 0x43, 0x65, 0x87, 0xa9, 0xcb), allOnes(2, 3)
	check(t, []example{
		{name: "rows", op: op, attrs: pairs, in: tensors{table, list(-1, 0), scales}, want: tensors{f32(shape{2, 3}, -12, -15, -24, 1, 2, 6)}},
		{name: "across the blocks", op: op, attrs: pairs.With("gather_axis", int64(1)),
			in: tensors{table, i64(nil, 2), scales, codesOf(tensor.Int4, shape{2, 2}, 0, 1, 0, -1)}, want: tensors{f32(shape{2}, 4, -20)}},
		{name: "bytes hold two codes, around 8", op: op, attrs: pairs, in: tensors{bytes, i64(nil, 1), unit}, want: tensors{f32(shape{6}, -1, 0, 1, 2, 3, 4)}},
		{name: "their zero points start at a byte for each row", op: op, attrs: pairs, in: tensors{bytes, i64(nil, 1), unit, u8s(shape{2, 2}, 0, 0xf0, 0x97, 0x0b)},
			want: tensors{f32(shape{6}, 0, 1, 0, 1, 0, 1)}},
		{name: "gives the type of the scales", op: op, attrs: attrs{"bits": int64(8)}, in: tensors{u8s(shape{1, 1}, 130), list(0), codesOf(tensor.Float16, shape{1, 1}, 3)},
			want: tensors{codesOf(tensor.Float16, shape{1, 1}, 6)}},
		{name: "no indices", op: op, attrs: pairs, in: tensors{table, list(), scales}, want: tensors{f32(shape{0, 3})}},

		{name: "an index out of range", op: op, attrs: pairs, in: tensors{table, list(2), scales}, err: "index 2 is out of range"},
		{name: "too few scales", op: op, attrs: pairs, in: tensors{bytes, list(0), scales}, err: "expected one element or [2, 3]"},
		{name: "zero points that are not packed", op: op, attrs: pairs, in: tensors{bytes, list(0), unit, bytes}, err: "the zero point has shape [2, 3], expected [2, 2]"},
		{name: "bytes across the blocks", op: op, attrs: pairs.With("quantize_axis", int64(0)), in: tensors{bytes, list(0), unit}, err: "along the last axis"},
	})
}
