package ops_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func TestGather(t *testing.T) {
	check(t, []example{
		{name: "takes rows", op: "Gather", in: tensors{ramp(3, 3), i64(shape{2, 1}, 2, 0)}, want: tensors{f32(shape{2, 1, 3}, 6, 7, 8, 0, 1, 2)}},
		{name: "counts from the end", op: "Gather", attrs: onAxis(-1), in: tensors{ramp(2, 3), tensor.Vector[int32](-1, -3)}, want: tensors{f32(shape{2, 2}, 2, 0, 5, 3)}},
		{name: "drops the axis for a scalar", op: "Gather", in: tensors{list(7, 8), i64(shape{}, 1)}, want: tensors{i64(shape{}, 8)}},
		{name: "takes bytes", op: "Gather", in: tensors{truths(false, true), list(1, 0)}, want: tensors{truths(true, false)}},
		{name: "takes short rows of bytes", op: "Gather", in: tensors{tensor.Of(shape{2, 2}, []uint8{1, 2, 3, 4}), list(1)}, want: tensors{tensor.Of(shape{1, 2}, []uint8{3, 4})}},
		{name: "runs past one chunk", op: "Gather", attrs: onAxis(1), in: tensors{ramp(2, 700), list(tensor.Widen[int64](ramp(700))...)}, want: tensors{ramp(2, 700)}},
		{name: "of no indices is empty", op: "Gather", in: tensors{ramp(0, 3), list()}, want: tensors{ramp(0, 3)}},

		{name: "names an index past the end", op: "Gather", in: tensors{ramp(3), list(0, 3)}, err: "index 3 is out of range for axis 0 of size 3"},
		{name: "names an index before the start", op: "Gather", in: tensors{ramp(3), list(math.MinInt64)}, err: "index -9223372036854775808 is out of range"},
		{name: "finds nothing in an empty axis", op: "Gather", in: tensors{ramp(0), list(0)}, err: "index 0 is out of range for axis 0 of size 0"},
		{name: "needs the axis", op: "Gather", in: tensors{ramp(), list(0)}, err: "axis 0 is out of range for rank 0"},
	})
}

func TestGatherND(t *testing.T) {
	batched := attrs{"batch_dims": int64(1)}
	everyPlace := i64(shape{3, 100, 1}, slices.Repeat(tensor.Widen[int64](ramp(100)), 3)...)
	check(t, []example{
		{name: "takes elements", op: "GatherND", in: tensors{ramp(2, 3), i64(shape{2, 2}, 1, 0, 0, -1)}, want: tensors{floatList(3, 2)}},
		{name: "takes a row", op: "GatherND", in: tensors{ramp(2, 3), list(1)}, want: tensors{floatList(3, 4, 5)}},
		{name: "takes from each batch", op: "GatherND", attrs: batched, in: tensors{ramp(2, 2, 2), i64(shape{2, 1}, 1, 0)}, want: tensors{f32(shape{2, 2}, 2, 3, 4, 5)}},
		{name: "runs past one chunk within a batch", op: "GatherND", attrs: batched, in: tensors{ramp(3, 100), everyPlace}, want: tensors{ramp(3, 100)}},
		{name: "of no indices is empty", op: "GatherND", in: tensors{ramp(2, 3), i64(shape{0, 1})}, want: tensors{ramp(0, 3)}},

		{name: "names an index out of range", op: "GatherND", in: tensors{ramp(2, 3), list(0, 3)}, err: "index 3 is out of range for axis 1 of size 3"},
		{name: "needs an axis for each index", op: "GatherND", in: tensors{ramp(2), list(0, 0)}, err: "last size of 2, expected 1 to 1"},
		{name: "needs batches that agree", op: "GatherND", attrs: batched, in: tensors{ramp(2, 2), i64(shape{1, 1}, 0)}, err: "data [2, 2] and indices [1, 1] differ in their first 1 axes"},
		{name: "needs axes beyond the batch", op: "GatherND", attrs: batched, in: tensors{ramp(2, 2), list(0)}, err: "batch_dims is 1"},
	})
}

func TestGatherKeepsSymbolicSizes(t *testing.T) {
	tokens := graph.Fact{Type: tensor.Int64, Ranked: true, Shape: dims("batch", "length", 1)}
	assert.Equal(t, "[batch, length, 1, 384]", infer(t, "Gather", nil, symbolic(100, 384), tokens).Shape.String())
	assert.Equal(t, "[batch, length, 384]", infer(t, "GatherND", nil, symbolic(100, 384), tokens).Shape.String())
	assert.Equal(t, "[length]", graph.Shape(infer(t, "Gather", nil, sizesFact("batch", "length"), graph.FactOf(list(-1))).Elems).String())
}

func TestGatherElements(t *testing.T) {
	check(t, []example{
		{name: "GatherElements takes from part of each row", op: "GatherElements", in: tensors{ramp(3, 3), i64(shape{2, 2}, 2, 0, -2, 1)}, want: tensors{f32(shape{2, 2}, 6, 1, 3, 4)}},
		{name: "GatherElements takes along the last axis", op: "GatherElements", attrs: attrs{"axis": int64(-1)}, in: tensors{ramp(2, 2), i64(shape{2, 3}, 1, 1, 0, 0, 1, 0)}, want: tensors{f32(shape{2, 3}, 1, 1, 0, 2, 3, 2)}},
		{name: "GatherElements runs past one chunk", op: "GatherElements", in: tensors{ramp(1, 700), i64(shape{1, 700}, make([]int64, 700)...)}, want: tensors{ramp(1, 700)}},
		{name: "GatherElements of no indices is empty", op: "GatherElements", in: tensors{ramp(2), list()}, want: tensors{ramp(0)}},
		{name: "GatherElements names an index out of range", op: "GatherElements", in: tensors{ramp(2), list(2)}, err: `index 2 is out of range`},
		{name: "GatherElements needs equal ranks", op: "GatherElements", in: tensors{ramp(2, 2), list(0)}, err: `differ in rank`},
		{name: "GatherElements stays within the other axes", op: "GatherElements", in: tensors{ramp(2, 1), i64(shape{1, 2}, 0, 0)}, err: `along axis 1`},
	})
}
