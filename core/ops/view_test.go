package ops_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestViews(t *testing.T) {
	check(t, []example{
		{name: "Identity", op: "Identity", in: tensors{ramp(2)}, want: tensors{ramp(2)}},
		{name: "Reshape copies 0 and infers -1", op: "Reshape", in: tensors{ramp(2, 3, 4), list(0, -1)}, want: tensors{ramp(2, 12)}},
		{name: "Reshape to a scalar", op: "Reshape", in: tensors{ramp(1, 1), list()}, want: tensors{ramp()}},
		{name: "Reshape with allowzero keeps 0", op: "Reshape", attrs: attrs{"allowzero": int64(1)}, in: tensors{ramp(0, 3), list(3, 0)}, want: tensors{ramp(3, 0)}},
		{name: "Reshape infers an empty axis", op: "Reshape", in: tensors{ramp(0, 4), list(-1, 2)}, want: tensors{ramp(0, 2)}},
		{name: "Flatten at the end", op: "Flatten", attrs: attrs{"axis": int64(2)}, in: tensors{ramp(2, 3)}, want: tensors{ramp(6, 1)}},
		{name: "Flatten counts from the end", op: "Flatten", attrs: attrs{"axis": int64(-1)}, in: tensors{ramp(2, 3, 4)}, want: tensors{ramp(6, 4)}},
		{name: "Squeeze without axes drops every 1", op: "Squeeze", in: tensors{ramp(1, 3, 1)}, want: tensors{ramp(3)}},
		{name: "Squeeze with an attribute", op: "Squeeze", version: 11, attrs: attrs{"axes": []int64{-1}}, in: tensors{ramp(1, 3, 1)}, want: tensors{ramp(1, 3)}},
		{name: "Unsqueeze takes axes in any order", op: "Unsqueeze", in: tensors{ramp(3), list(-1, 0)}, want: tensors{ramp(1, 3, 1)}},

		{name: "Reshape keeps the count", op: "Reshape", in: tensors{ramp(2, 3), list(4, -1)}, err: "cannot reshape [2, 3] to [4, -1]"},
		{name: "Reshape takes one -1", op: "Reshape", in: tensors{ramp(4), list(-1, -1)}, err: "cannot reshape"},
		{name: "Reshape cannot infer beside an empty axis", op: "Reshape", in: tensors{ramp(0, 4), list(0, -1)}, err: "cannot reshape"},
		{name: "Reshape refuses a size that overflows", op: "Reshape", attrs: attrs{"allowzero": int64(1)}, in: tensors{ramp(0), list(0, 1<<62, 1<<62)}, err: "too large"},
		{name: "Squeeze needs a size of 1", op: "Squeeze", in: tensors{ramp(2), list(0)}, err: "cannot squeeze axes [0] of [2]"},
		{name: "Unsqueeze refuses a repeated axis", op: "Unsqueeze", in: tensors{ramp(2), list(0, -3)}, err: "name axis 0 twice"},
	})
}

func TestReshapeKeepsSymbolicSizes(t *testing.T) {
	x := symbolic("batch", "length", 384)
	assert.Equal(t, "[batch, length, 12, 32]", infer(t, "Reshape", nil, x, sizesFact("batch", "length", -1, 32)).Shape.String())
	assert.Equal(t, "[batch*length, 384]", infer(t, "Reshape", nil, x, sizesFact(-1, 384)).Shape.String())
	assert.Equal(t, "[?, ?]", infer(t, "Reshape", nil, x, sizesFact("other", -1)).Shape.String(), "were it 0, it would copy the batch")
}
