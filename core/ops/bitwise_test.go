package ops_test

import (
	"math"
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestBitwise(t *testing.T) {
	int8s, bytes := tensor.Vector[int8], tensor.Vector[uint8]
	left, right := attrs{"direction": "LEFT"}, attrs{"direction": "RIGHT"}
	check(t, []example{
		{name: "And broadcasts", op: "BitwiseAnd", in: tensors{int8s(-1, 6, -128), int8s(-3)}, want: tensors{int8s(-3, 4, -128)}},
		{name: "Or keeps every bit of int64", op: "BitwiseOr", in: tensors{list(math.MinInt64), list(1)}, want: tensors{list(math.MinInt64 + 1)}},
		{name: "Xor", op: "BitwiseXor", in: tensors{bytes(0xf0, 1), bytes(0xff, 1)}, want: tensors{bytes(0x0f, 0)}},
		{name: "Not of signed", op: "BitwiseNot", in: tensors{int8s(0, -128)}, want: tensors{int8s(-1, 127)}},
		{name: "Not of unsigned", op: "BitwiseNot", in: tensors{bytes(0, 0x0f)}, want: tensors{bytes(255, 0xf0)}},
		{name: "a shift left drops bits", op: "BitShift", attrs: left, in: tensors{bytes(0x81), bytes(0, 1, 8, 64)}, want: tensors{bytes(0x81, 2, 0, 0)}},
		{name: "a shift right adds zeros", op: "BitShift", attrs: right, in: tensors{tensor.Vector[uint64](1 << 63), tensor.Vector[uint64](63, 64)}, want: tensors{tensor.Vector[uint64](1, 0)}},

		{name: "a shift needs a direction", op: "BitShift", in: tensors{bytes(1), bytes(1)}, err: `"direction" is missing`},
		{name: "a shift takes no sign", op: "BitShift", attrs: left, in: tensors{int8s(1), int8s(1)}, err: "is int8, expected one of"},
		{name: "floats have no bits", op: "BitwiseNot", in: tensors{ramp(1)}, err: "is float32, expected one of"},
	})
}
