package ops_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func truths(elements ...bool) *tensor.Tensor { return tensor.Vector(elements...) }

func TestLogic(t *testing.T) {
	around := tensors{floatList(1, 2, 3, nan), f32(shape{}, 2)}
	pairs := tensors{truths(false, false, true, true), truths(false, true, false, true)}
	check(t, []example{
		{name: "Equal", op: "Equal", in: around, want: tensors{truths(false, true, false, false)}},
		{name: "Less", op: "Less", in: around, want: tensors{truths(true, false, false, false)}},
		{name: "LessOrEqual", op: "LessOrEqual", in: around, want: tensors{truths(true, true, false, false)}},
		{name: "Greater", op: "Greater", in: around, want: tensors{truths(false, false, true, false)}},
		{name: "GreaterOrEqual", op: "GreaterOrEqual", in: around, want: tensors{truths(false, true, true, false)}},
		{name: "Equal sees every bit of an int64", op: "Equal", in: tensors{list(1<<60, 1<<60+1), list(1 << 60)}, want: tensors{truths(true, false)}},
		{name: "Equal takes bools", op: "Equal", in: pairs, want: tensors{truths(true, false, false, true)}},
		{name: "Less orders large unsigned numbers", op: "Less", in: tensors{tensor.Vector[uint64](1), tensor.Vector[uint64](1 << 63)}, want: tensors{truths(true)}},
		{name: "And", op: "And", in: pairs, want: tensors{truths(false, false, false, true)}},
		{name: "Or", op: "Or", in: pairs, want: tensors{truths(false, true, true, true)}},
		{name: "Not takes any byte but 0 as true", op: "Not", in: tensors{{Type: tensor.Bool, Shape: shape{3}, Data: []byte{0, 1, 255}}}, want: tensors{truths(true, false, false)}},
		{name: "IsNaN", op: "IsNaN", in: tensors{floatList(0, inf, nan)}, want: tensors{truths(false, false, true)}},
		{name: "Where broadcasts all three", op: "Where", in: tensors{truths(true, false), f32(shape{2, 1}, 1, 2), f32(shape{}, 9)}, want: tensors{f32(shape{2, 2}, 1, 9, 2, 9)}},
		{name: "Where keeps every bit of an int64", op: "Where", in: tensors{truths(true, false), list(math.MaxInt64 - 1), list(1, 2)}, want: tensors{list(math.MaxInt64-1, 2)}},
		{name: "Where takes bools", op: "Where", in: tensors{truths(true, false), truths(false), truths(true)}, want: tensors{truths(false, true)}},
		{name: "Where of an empty tensor is empty", op: "Where", in: tensors{truths(), ramp(1), ramp(1)}, want: tensors{ramp(0)}},
		{name: "Xor", op: "Xor", in: tensors{truths(false, true, false, true), truths(false, false, true, true)}, want: tensors{truths(false, true, true, false)}},
		{name: "IsInf", op: "IsInf", in: tensors{floatList(-inf, inf, nan, 1)}, want: tensors{truths(true, true, false, false)}},
		{name: "IsInf of positives only", op: "IsInf", attrs: attrs{"detect_negative": int64(0)}, in: tensors{floatList(-inf, inf)}, want: tensors{truths(false, true)}},
		{name: "IsInf of negatives only", op: "IsInf", attrs: attrs{"detect_positive": int64(0)}, in: tensors{floatList(-inf, inf)}, want: tensors{truths(true, false)}},

		{name: "And takes only bools", op: "And", in: tensors{list(1), list(1)}, err: "is int64, expected one of [bool]"},
		{name: "Where must broadcast", op: "Where", in: tensors{truths(true, false), ramp(3), ramp(1)}, err: "cannot broadcast [2] with [3]"},
	})
}

func TestWhereMovesBitsUnchanged(t *testing.T) {
	signalling := floatList(math.Float32frombits(0x7f800001))
	got, err := example{op: "Where", in: tensors{truths(true), signalling, ramp(1)}}.evaluate()
	require.NoError(t, err)
	assert.Equal(t, signalling.Data, got[0].Data)
}

func TestEqualFollowsSizes(t *testing.T) {
	a, b := sizesFact("n", "n", "n", "n", 2), sizesFact("n", -1, 0, "m", 3)
	assert.Equal(t, "[1, 0, ?, ?, 0]", graph.Shape(infer(t, "Equal", nil, a, b).Elems).String())
}

func TestWhereResolvesTheTargetOfAnExpand(t *testing.T) {
	target := sizesFact("batch", -1, 4, graph.UnknownInt())
	keeps := infer(t, "Equal", nil, target, graph.FactOf(list(-1)))
	assert.Equal(t, "[batch, 1, 4, ?]", graph.Shape(infer(t, "Where", nil, *keeps, graph.FactOf(list(1)), target).Elems).String())
}
