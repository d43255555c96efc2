package ops_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

func onAxis(axis int64) attrs { return attrs{"axis": axis} }

func TestConcat(t *testing.T) {
	check(t, []example{
		{name: "joins rows", op: "Concat", attrs: onAxis(0), in: tensors{ramp(1, 2), ramp(2, 2)}, want: tensors{f32(shape{3, 2}, 0, 1, 0, 1, 2, 3)}},
		{name: "joins columns", op: "Concat", attrs: onAxis(-1), in: tensors{ramp(2, 1), ramp(2, 2)}, want: tensors{f32(shape{2, 3}, 0, 0, 1, 1, 2, 3)}},
		{name: "skips empty parts", op: "Concat", attrs: onAxis(1), in: tensors{ramp(2, 0), ramp(2, 2), ramp(2, 0)}, want: tensors{ramp(2, 2)}},
		{name: "of one input copies it", op: "Concat", attrs: onAxis(0), in: tensors{truths(true, false)}, want: tensors{truths(true, false)}},

		{name: "needs an axis", op: "Concat", in: tensors{ramp(1)}, err: `attribute "axis" is missing`},
		{name: "takes no scalars", op: "Concat", attrs: onAxis(0), in: tensors{ramp()}, err: "axis 0 is out of range for rank 0"},
		{name: "needs one rank", op: "Concat", attrs: onAxis(1), in: tensors{ramp(2, 2), ramp(2)}, err: "cannot concatenate [2, 2] and [2] along axis 1"},
		{name: "needs the other sizes to agree", op: "Concat", attrs: onAxis(0), in: tensors{ramp(2, 2), ramp(2, 3)}, err: "cannot concatenate [2, 2] and [2, 3] along axis 0"},
	})
}

func TestSplit(t *testing.T) {
	halves, three := tensors{floatList(0, 1), floatList(2, 3)}, make(tensors, 3)
	check(t, []example{
		{name: "into listed sizes", op: "Split", attrs: onAxis(-1), in: tensors{ramp(2, 3), list(1, 0, 2)}, want: tensors{f32(shape{2, 1}, 0, 3), ramp(2, 0), f32(shape{2, 2}, 1, 2, 4, 5)}},
		{name: "by an attribute", op: "Split", version: 11, attrs: attrs{"split": []int64{1, 2}}, in: tensors{ramp(3)}, want: tensors{floatList(0), floatList(1, 2)}},
		{name: "into equal parts", op: "Split", version: 13, in: tensors{ramp(4)}, want: halves},
		{name: "takes an empty list as none", op: "Split", version: 13, in: tensors{ramp(4), list()}, want: halves},
		{name: "leaves the last part smaller", op: "Split", attrs: attrs{"num_outputs": int64(2)}, in: tensors{ramp(3)}, want: tensors{floatList(0, 1), floatList(2)}},
		{name: "counts its outputs if nothing else does", op: "Split", version: 18, in: tensors{ramp(4)}, want: halves},
		{name: "of an empty tensor", op: "Split", in: tensors{ramp(0)}, want: tensors{ramp(0), ramp(0)}},

		{name: "must be even before opset 18", op: "Split", version: 13, in: tensors{ramp(5)}, want: three, err: "cannot split a size of 5 into 3 equal parts"},
		{name: "must leave something for all but the last", op: "Split", in: tensors{ramp(1)}, want: three, err: "cannot split a size of 1 into 3"},
		{name: "needs the outputs that it counts", op: "Split", attrs: attrs{"num_outputs": int64(0)}, in: tensors{ramp(3)}, want: three, err: `"num_outputs" is 0, but it has 3 outputs`},
		{name: "needs a size for each output", op: "Split", in: tensors{ramp(3), list(1, 2)}, want: three, err: "split is [1, 2], expected a size for each of 3 outputs"},
		{name: "needs sizes that add up", op: "Split", in: tensors{ramp(3), list(1, 1, 2)}, want: three, err: "split [1, 1, 2] adds up to 4, expected 3"},
		{name: "refuses a negative size", op: "Split", in: tensors{ramp(3), list(-1, 2, 2)}, want: three, err: "expected nothing negative"},
	})
}

func TestConcatKeepsSymbolicSizes(t *testing.T) {
	assert.Equal(t, "[2, past+1]", infer(t, "Concat", onAxis(1), symbolic("batch", "past"), symbolic(2, 1)).Shape.String())
	assert.Equal(t, "[?+1, n]", infer(t, "Concat", onAxis(0), graph.Fact{Type: tensor.Float32}, symbolic(1, "n")).Shape.String())
	assert.Equal(t, "[n, -1]", graph.Shape(infer(t, "Concat", onAxis(0), sizesFact("n"), graph.FactOf(list(-1))).Elems).String())
}

func TestSplitKeepsSymbolicSizes(t *testing.T) {
	n := example{op: "Split", in: tensors{ramp()}, want: make(tensors, 3)}.node(func(*tensor.Tensor) graph.Fact {
		return symbolic(graph.Named("n").Mul(graph.Fixed(3)), "width")
	})
	require.NoError(t, ops.Portable.Infer(n))
	for _, part := range n.Outputs {
		assert.Equal(t, "[n, width]", part.Shape.String())
	}
}
