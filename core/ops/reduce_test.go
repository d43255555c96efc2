package ops_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func TestReductions(t *testing.T) {
	drop, noop := attrs{"keepdims": int64(0)}, attrs{"noop_with_empty_axes": int64(1)}
	check(t, []example{
		{name: "no axes mean all", op: "ReduceSum", in: tensors{ramp(2, 3)}, want: tensors{f32(shape{1, 1}, 15)}},
		{name: "empty axes mean all", op: "ReduceSum", attrs: drop, in: tensors{ramp(2, 3), list()}, want: tensors{f32(shape{}, 15)}},
		{name: "or none, on request", op: "ReduceSum", attrs: noop, in: tensors{ramp(2, 300), list()}, want: tensors{ramp(2, 300)}},
		{name: "an inner axis", op: "ReduceSum", in: tensors{ramp(2, 3, 2), list(1)}, want: tensors{f32(shape{2, 1, 2}, 6, 9, 24, 27)}},
		{name: "axes apart from each other", op: "ReduceSum", attrs: drop, in: tensors{ramp(2, 3, 2), list(-1, 0)}, want: tensors{f32(shape{3}, 14, 22, 30)}},
		{name: "rows run past one chunk", op: "ReduceSum", attrs: drop, in: tensors{ramp(2, 1000), list(1)}, want: tensors{f32(shape{2}, 499500, 1499500)}},
		{name: "a scalar", op: "ReduceSum", in: tensors{f32(shape{}, 3)}, want: tensors{f32(shape{}, 3)}},
		{name: "ReduceSum has an attribute before 13", op: "ReduceSum", version: 11, attrs: attrs{"axes": []int64{0}}, in: tensors{ramp(2, 2)}, want: tensors{f32(shape{1, 2}, 2, 4)}},
		{name: "ReduceSum of int64 is exact", op: "ReduceSum", in: tensors{list(math.MaxInt64, -1)}, want: tensors{list(math.MaxInt64 - 1)}},
		{name: "ReduceMean has an attribute before 18", op: "ReduceMean", version: 17, attrs: attrs{"axes": []int64{-1}}, in: tensors{ramp(2, 2)}, want: tensors{f32(shape{2, 1}, 0.5, 2.5)}},
		{name: "ReduceMean of integers truncates", op: "ReduceMean", in: tensors{list(-3, -4)}, want: tensors{list(-3)}},
		{name: "ReduceMax passes NaN on", op: "ReduceMax", attrs: drop, in: tensors{f32(shape{2, 2}, nan, -2, 1, -1), list(0)}, want: tensors{f32(shape{2}, nan, -1)}},
		{name: "ReduceMax of bools is any", op: "ReduceMax", in: tensors{tensor.Vector(false, true)}, want: tensors{tensor.Vector(true)}},
		{name: "ReduceMin of uint64 is unsigned", op: "ReduceMin", in: tensors{tensor.Vector[uint64](math.MaxUint64, 1<<63)}, want: tensors{tensor.Vector[uint64](1 << 63)}},
		{name: "ReduceProd", op: "ReduceProd", in: tensors{list(2, -3, 4)}, want: tensors{list(-24)}},
		{name: "ReduceL2", op: "ReduceL2", in: tensors{f32(shape{2}, 3e30, -4e30)}, want: tensors{f32(shape{1}, 5e30)}},
		{name: "ReduceL2 of integers does not overflow", op: "ReduceL2", in: tensors{list(3<<40, 4<<40)}, want: tensors{list(5 << 40)}},
		{name: "ReduceL2 of no axes is the magnitude", op: "ReduceL2", attrs: noop, in: tensors{f32(shape{2}, -3, 4)}, want: tensors{f32(shape{2}, 3, 4)}},
		{name: "ReduceL1", op: "ReduceL1", in: tensors{floatList(-1, 2)}, want: tensors{floatList(3)}},
		{name: "ReduceL1 keeps every bit of an int64", op: "ReduceL1", in: tensors{list(-1<<60, 1)}, want: tensors{list(1<<60 + 1)}},
		{name: "ReduceSumSquare", op: "ReduceSumSquare", in: tensors{list(-3, 2)}, want: tensors{list(13)}},
		{name: "ReduceLogSum", op: "ReduceLogSum", in: tensors{floatList(1, 3)}, want: tensors{floatList(1.3862944)}},
		{name: "ReduceLogSumExp does not overflow", op: "ReduceLogSumExp", in: tensors{floatList(1000, -inf, 999)}, want: tensors{floatList(1000.31326)}},
		{name: "ReduceLogSumExp of infinities", op: "ReduceLogSumExp", in: tensors{f32(shape{2, 2}, -inf, -inf, inf, inf), list(1)}, want: tensors{f32(shape{2, 1}, -inf, inf)}},
		{name: "ReduceLogSumExp of nothing", op: "ReduceLogSumExp", in: tensors{ramp(0)}, want: tensors{floatList(-inf)}},

		{name: "an axis must be in range", op: "ReduceSum", in: tensors{ramp(2, 3), list(2)}, err: "axis 2 is out of range for rank 2"},
		{name: "an axis must not repeat", op: "ReduceMax", in: tensors{ramp(2, 3), list(1, -1)}, err: "name axis 1 twice"},
	})
}

func TestReductionsOfNothing(t *testing.T) {
	check(t, []example{
		{name: "ReduceSum is 0", op: "ReduceSum", in: tensors{ramp(0, 2), list(0)}, want: tensors{f32(shape{1, 2}, 0, 0)}},
		{name: "ReduceProd is 1", op: "ReduceProd", in: tensors{ramp(2, 0), list(1)}, want: tensors{f32(shape{2, 1}, 1, 1)}},
		{name: "ReduceMean is NaN", op: "ReduceMean", in: tensors{ramp(0)}, want: tensors{f32(shape{1}, nan)}},
		{name: "ReduceMean of integers is 0", op: "ReduceMean", in: tensors{list()}, want: tensors{list(0)}},
		{name: "ReduceMax is -Inf", op: "ReduceMax", in: tensors{ramp(2, 0, 1), list(1)}, want: tensors{f32(shape{2, 1, 1}, -inf, -inf)}},
		{name: "ReduceMax of int32 is the lowest", op: "ReduceMax", in: tensors{tensor.Vector[int32]()}, want: tensors{tensor.Vector[int32](math.MinInt32)}},
		{name: "ReduceMin of int8 is the highest", op: "ReduceMin", in: tensors{tensor.Vector[int8]()}, want: tensors{tensor.Vector[int8](math.MaxInt8)}},
		{name: "ReduceMin of bools is true", op: "ReduceMin", in: tensors{tensor.Vector[bool]()}, want: tensors{tensor.Vector(true)}},
		{name: "an empty axis that is kept stays empty", op: "ReduceSum", in: tensors{ramp(0, 2), list(1)}, want: tensors{ramp(0, 1)}},
	})
}

func TestReductionsFollowSizes(t *testing.T) {
	assert.Equal(t, "[batch, 1, 384]", infer(t, "ReduceMean", nil, symbolic("batch", "length", 384), graph.FactOf(list(1))).Shape.String())
	assert.Equal(t, "[3*batch*length]", graph.Shape(infer(t, "ReduceProd", nil, sizesFact("batch", 3, "length")).Elems).String())
}
