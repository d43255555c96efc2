package ops_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/graph"
)

func TestPad(t *testing.T) {
	reflect, edge, wrap := attrs{"mode": "reflect"}, attrs{"mode": "edge"}, attrs{"mode": "wrap"}
	x := list(1, 2, 3)
	check(t, []example{
		{name: "with zeros", op: "Pad", in: tensors{i64(shape{1, 2}, 1, 2), list(1, 0, 0, 1)}, want: tensors{i64(shape{2, 3}, 0, 0, 0, 1, 2, 0)}},
		{name: "with a value, on listed axes", op: "Pad", in: tensors{ramp(2, 1), list(1, 0), f32(shape{}, 9), list(-1)}, want: tensors{f32(shape{2, 2}, 9, 0, 9, 1)}},
		{name: "by attributes", op: "Pad", version: 2, attrs: attrs{"pads": []int64{1, 1}, "value": float32(9)}, in: tensors{ramp(1)}, want: tensors{floatList(9, 0, 9)}},
		{name: "fills around an empty tensor", op: "Pad", in: tensors{list(), list(1, 1), list(9)}, want: tensors{list(9, 9)}},
		{name: "of a scalar copies it", op: "Pad", in: tensors{i64(shape{}, 5), list()}, want: tensors{i64(shape{}, 5)}},
		{name: "crops by negative pads", op: "Pad", in: tensors{x, list(-1, 1)}, want: tensors{list(2, 3, 0)}},
		{name: "crops into the other side's fill", op: "Pad", in: tensors{x, list(-4, 3)}, want: tensors{list(0, 0)}},
		{name: "reflects", op: "Pad", attrs: reflect, in: tensors{x, list(2, 1)}, want: tensors{list(3, 2, 1, 2, 3, 2)}},
		{name: "reflects the length of the axis", op: "Pad", attrs: reflect, in: tensors{x, list(3, 3)}, want: tensors{list(2, 3, 2, 1, 2, 3, 2, 1, 2)}},
		{name: "reflects back and forth", op: "Pad", attrs: reflect, in: tensors{x, list(1, 8)}, want: tensors{list(2, 1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3)}},
		{name: "reflects a single element", op: "Pad", attrs: reflect, in: tensors{list(7), list(2, 1)}, want: tensors{list(7, 7, 7, 7)}},
		{name: "reflects into the corners", op: "Pad", attrs: reflect, in: tensors{ramp(2, 2), list(1, 0, 0, 1)}, want: tensors{f32(shape{3, 3}, 2, 3, 2, 0, 1, 0, 2, 3, 2)}},
		{name: "repeats the edge", op: "Pad", attrs: edge, in: tensors{x, list(2, 1)}, want: tensors{list(1, 1, 1, 2, 3, 3)}},
		{name: "wraps more than once", op: "Pad", attrs: wrap, in: tensors{x, list(4, 5)}, want: tensors{list(3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1, 2)}},
		{name: "wraps only what it keeps", op: "Pad", attrs: wrap, in: tensors{x, list(-1, 2)}, want: tensors{list(2, 3, 2, 3)}},
		{name: "leaves an empty batch empty", op: "Pad", attrs: edge, in: tensors{ramp(0, 2), list(0, 1, 0, 1)}, want: tensors{ramp(0, 4)}},

		{name: "needs two pads for each axis", op: "Pad", in: tensors{ramp(2, 2), list(1, 1)}, err: "pads is [1, 1], expected 4"},
		{name: "needs the axis", op: "Pad", in: tensors{x, list(1, 1), nil, list(1)}, err: "axis 1 is out of range for rank 1"},
		{name: "takes one value", op: "Pad", in: tensors{x, list(1, 1), list()}, err: "constant_value has shape [0], expected one element"},
		{name: "cannot crop more than there is", op: "Pad", in: tensors{x, list(-2, -2)}, err: "cannot pad axis 0 of [3] by -2 and -2: that crops more than there is"},
		{name: "refuses pads that overflow and cancel", op: "Pad", in: tensors{x, list(math.MinInt64, math.MaxInt64)}, err: "crops more than there is"},
		{name: "refuses a size that overflows", op: "Pad", in: tensors{x, list(math.MaxInt64, math.MaxInt64)}, err: "too large"},
		{name: "needs an element to repeat", op: "Pad", attrs: edge, in: tensors{list(), list(0, 1)}, err: `mode "edge" has no element to repeat`},
		{name: "knows four modes", op: "Pad", attrs: attrs{"mode": "symmetric"}, in: tensors{x, list(1, 1)}, err: "expected one of [constant, reflect, edge, wrap]"},
	})
}

func TestPadKeepsSymbolicSizes(t *testing.T) {
	pads := sizesFact(0, 2, "n", graph.UnknownInt(), 0, -1, 0, 0)
	assert.Equal(t, "[batch, length+1, n+3, ?]", infer(t, "Pad", nil, symbolic("batch", "length", 3, 3), pads).Shape.String())
}
