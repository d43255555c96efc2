package ops_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func TestSlice(t *testing.T) {
	ofFive := func(start, end, step int64) tensors { return tensors{ramp(5), list(start), list(end), nil, list(step)} }
	check(t, []example{
		{name: "takes the first axes by default", op: "Slice", in: tensors{ramp(3, 3), list(1, 0), list(3, 2)}, want: tensors{f32(shape{2, 2}, 3, 4, 6, 7)}},
		{name: "counts from the end", op: "Slice", in: tensors{ramp(2, 3), list(-2), list(-1), list(-1)}, want: tensors{f32(shape{2, 1}, 1, 4)}},
		{name: "takes int32", op: "Slice", in: tensors{ramp(3), tensor.Vector[int32](1), tensor.Vector[int32](math.MaxInt32)}, want: tensors{floatList(1, 2)}},
		{name: "takes attributes", op: "Slice", version: 1, attrs: attrs{"starts": []int64{1}, "ends": []int64{9}, "axes": []int64{1}}, in: tensors{ramp(2, 2)}, want: tensors{f32(shape{2, 1}, 1, 3)}},
		{name: "of no axes copies", op: "Slice", in: tensors{ramp(), list(), list()}, want: tensors{ramp()}},
		{name: "clamps", op: "Slice", in: ofFive(math.MinInt64, math.MaxInt64, 2), want: tensors{floatList(0, 2, 4)}},
		{name: "reverses", op: "Slice", in: ofFive(math.MaxInt64, math.MinInt64, -1), want: tensors{floatList(4, 3, 2, 1, 0)}},
		{name: "steps back short of its end", op: "Slice", in: ofFive(-1, 0, -2), want: tensors{floatList(4, 2)}},
		{name: "takes the greatest step", op: "Slice", in: ofFive(1, 5, math.MaxInt64), want: tensors{floatList(1)}},
		{name: "takes the least step", op: "Slice", in: ofFive(3, 0, math.MinInt64), want: tensors{floatList(3)}},
		{name: "is empty if its bounds cross", op: "Slice", in: ofFive(3, 2, 1), want: tensors{ramp(0)}},
		{name: "reverses an empty axis", op: "Slice", in: tensors{ramp(0), list(-1), list(math.MinInt64), nil, list(-1)}, want: tensors{ramp(0)}},

		{name: "needs a step", op: "Slice", in: ofFive(0, 5, 0), err: "steps is [0], expected no 0"},
		{name: "needs lists of one length", op: "Slice", in: tensors{ramp(2, 2), list(0, 0), list(1)}, err: "starts [0, 0], ends [1], axes [0, 1] and steps [1, 1] differ in length"},
		{name: "needs the axis", op: "Slice", in: tensors{ramp(2), list(0, 0), list(1, 1)}, err: "axis 1 is out of range for rank 1"},
		{name: "refuses a repeated axis", op: "Slice", in: tensors{ramp(2), list(0, 0), list(1, 1), list(0, -1)}, err: "name axis 0 twice"},
	})
}

func TestSliceKeepsSymbolicSizes(t *testing.T) {
	n := graph.Named("n")
	for _, c := range []struct {
		name                   string
		size, start, end, step any
		want                   string
	}{
		{"all of an axis", n, 0, math.MaxInt64, 1, "n"},
		{"up to its own size", n, 0, n, 1, "n"},
		{"reversed", n, -1, -math.MaxInt64, -1, "n"},
		{"every other", n, 0, math.MaxInt64, 2, "⌊(n+1)/2⌋"},
		{"the start of a table", 512, 0, n, 1, "min(n, 512)"},
		{"the last, if there is one", n, -1, math.MaxInt64, 1, "min(n, 1)"},
		{"all but the first, if there is one", n, 1, math.MaxInt64, 1, "n-1*min(n, 1)"},
		{"all but a first that is sure to be there", n.Add(graph.Fixed(1)), 1, math.MaxInt64, 1, "n"},
		{"the second half", n.Add(n), n, math.MaxInt64, 1, "n"},
		{"from a start that may be 0 or count from the end", 512, graph.Fixed(0).Sub(n), math.MaxInt64, 1, "?"},
		{"between bounds that may cross", 512, n, 4, 1, "?"},
		{"by an unknown step", 512, 0, 4, n, "?"},
	} {
		got := infer(t, "Slice", nil, symbolic("batch", c.size), sizesFact(c.start), sizesFact(c.end), sizesFact(1), sizesFact(c.step))
		assert.Equal(t, "[batch, "+c.want+"]", got.Shape.String(), c.name)
	}
}

func TestSliceFollowsSizes(t *testing.T) {
	got := infer(t, "Slice", nil, sizesFact("batch", "length", 3), graph.FactOf(list(0)), graph.FactOf(list(-1)))
	assert.Equal(t, "[batch, length]", graph.Shape(got.Elems).String())
}
