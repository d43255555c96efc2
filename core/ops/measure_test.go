package ops_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func TestMeasures(t *testing.T) {
	x := tensors{ramp(2, 0, 4)}
	check(t, []example{
		{name: "Shape", op: "Shape", in: x, want: tensors{list(2, 0, 4)}},
		{name: "Shape of a scalar is empty", op: "Shape", in: tensors{ramp()}, want: tensors{list()}},
		{name: "Shape counts from the end", op: "Shape", attrs: attrs{"start": int64(-2), "end": int64(-1)}, in: x, want: tensors{list(0)}},
		{name: "Shape clamps its bounds", op: "Shape", attrs: attrs{"start": int64(math.MinInt64), "end": int64(math.MaxInt64)}, in: x, want: tensors{list(2, 0, 4)}},
		{name: "Shape is empty if its bounds cross", op: "Shape", attrs: attrs{"start": int64(2), "end": int64(1)}, in: x, want: tensors{list()}},
		{name: "Size", op: "Size", in: tensors{ramp(2, 3)}, want: tensors{i64(shape{}, 6)}},
		{name: "Size of an empty tensor is 0", op: "Size", in: x, want: tensors{i64(shape{}, 0)}},
		{name: "Size of a scalar is 1", op: "Size", in: tensors{ramp()}, want: tensors{i64(shape{}, 1)}},
	})
}

func TestMeasuresFollowSizes(t *testing.T) {
	x := symbolic("batch", "length", 3)
	assert.Equal(t, "[length, 3]", graph.Shape(infer(t, "Shape", attrs{"start": int64(1)}, x).Elems).String())
	assert.Equal(t, "[3*batch*length]", graph.Shape(infer(t, "Size", nil, x).Elems).String())
	assert.Equal(t, "[?]", infer(t, "Shape", nil, graph.Fact{Type: tensor.Float32}).Shape.String())
}
