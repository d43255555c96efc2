package ops_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestForest(t *testing.T) {
	i32 := func(s shape, elements ...int32) *tensor.Tensor { return tensor.Of(s, elements) }
	// stump has one node, which asks whether a feature is from 0 to 1, and two leaves.
	stump := func(x *tensor.Tensor, feature, no, yes, target, more int32) tensors {
		return tensors{x, i32(shape{1}, 0), i32(shape{1, 3}, feature, no, yes), f32(shape{1, 2}, 0, 1), i32(shape{2, 2}, 0, 0, target, more), f32(shape{2}, 10, 20)}
	}
	x := f32(shape{1, 1}, 0.5)

	// Row i passes the trees 0 to i, each of which adds 1.
	const rows, count = 150, 300
	var roots, links []int32
	var bounds, passed []float32
	for tree := range int32(count) {
		roots, links, bounds = append(roots, tree), append(links, 0, ^0, ^1), append(bounds, float32(tree), inf)
	}
	for row := range rows {
		passed = append(passed, float32(row+1))
	}
	many := tensors{ramp(rows, 1), i32(shape{count}, roots...), i32(shape{count, 3}, links...), f32(shape{count, 2}, bounds...), i32(shape{2, 2}, 0, 0, 0, 0), f32(shape{2}, 0, 1)}

	const op, damaged = "plait.Forest", "do not describe trees"
	check(t, []example{
		{name: "has both bounds within, and NaN outside", op: op, in: stump(f32(shape{4, 1}, 0, 1, 2, nan), 0, ^0, ^1, 0, 0), want: tensors{f32(shape{4, 1}, 20, 20, 10, 10)}},
		{name: "crosses tiles of rows and of trees", op: op, in: many, want: tensors{f32(shape{rows, 1}, passed...)}},
		{name: "takes no rows", op: op, in: stump(f32(shape{0, 1}), 0, ^0, ^1, 0, 0), want: tensors{f32(shape{0, 1})}},
		{name: "refuses a cycle", op: op, in: stump(x, 0, ^0, 0, 0, 0), err: damaged},
		{name: "refuses a node out of range", op: op, in: stump(x, 0, ^0, 1, 0, 0), err: damaged},
		{name: "refuses a leaf out of range", op: op, in: stump(x, 0, ^0, ^2, 0, 0), err: damaged},
		{name: "refuses a feature out of range", op: op, in: stump(x, -1, ^0, ^1, 0, 0), err: damaged},
		{name: "refuses a target out of range", op: op, in: stump(x, 0, ^0, ^1, 1, 0), err: damaged},
		{name: "refuses votes without an end", op: op, in: stump(x, 0, ^0, ^1, 0, 1), err: damaged},
	})
}
