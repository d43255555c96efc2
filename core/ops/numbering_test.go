package ops_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

func TestOperatorsThatMoveOrCompareTakeStrings(t *testing.T) {
	text := graphtest.Strings
	grid, none := text(shape{2, 2}, "pear", "", "äpple", "fig"), text(shape{0, 2})
	check(t, []example{
		{name: "a view keeps the data", op: "Flatten", attrs: attrs{"axis": int64(0)}, in: tensors{grid}, want: tensors{grid.Reshaped(shape{1, 4})}},
		{name: "they are measured", op: "Shape", in: tensors{grid}, want: tensors{list(2, 2)}},
		{name: "they are transposed", op: "Transpose", in: tensors{grid}, want: tensors{text(shape{2, 2}, "pear", "äpple", "", "fig")}},
		{name: "they are gathered", op: "Gather", in: tensors{grid, list(1, 1)}, want: tensors{text(shape{2, 2}, "äpple", "fig", "äpple", "fig")}},
		{name: "an index is still checked", op: "Gather", in: tensors{grid, list(2)}, err: "index 2 is out of range"},
		{name: "several inputs share one numbering", op: "Concat", attrs: attrs{"axis": int64(0)}, in: tensors{none, text(shape{1, 2}, "a", "b"), none, grid, none},
			want: tensors{text(shape{3, 2}, "a", "b", "pear", "", "äpple", "fig")}},
		{name: "each output is mapped back", op: "Split", in: tensors{grid, list(0, 2)}, want: tensors{none, grid}},
		{name: "there may be none", op: "Transpose", in: tensors{none}, want: tensors{text(shape{2, 0})}},
		{name: "padding is empty by default", op: "Pad", in: tensors{text(shape{1}, "a"), list(1, 1)}, want: tensors{text(shape{3}, "", "a", "")}},
		{name: "padding may be given", op: "Pad", in: tensors{text(shape{1}, "b"), list(0, 1), text(shape{}, "a")}, want: tensors{text(shape{2}, "b", "a")}},
		{name: "a number cannot pad them", op: "Pad", version: 2, attrs: attrs{"pads": []int64{1, 1}, "value": float32(1)}, in: tensors{text(shape{1}, "b")},
			err: `attribute "value" is a number, but input 0 is string`},
		{name: "equal text is equal wherever it lies", op: "Equal", in: tensors{grid, text(shape{2}, "äpple", "")},
			want: tensors{tensor.Of(shape{2, 2}, []bool{false, true, true, false})}},
		{name: "they are chosen", op: "Where", in: tensors{tensor.Vector(true, false), grid, text(shape{}, "no")},
			want: tensors{text(shape{2, 2}, "pear", "no", "äpple", "no")}},
		{name: "an operator that counts has outputs of both kinds", op: "Unique", in: tensors{text(shape{4}, "b", "", "b", "a")},
			want: tensors{text(shape{3}, "", "a", "b"), list(1, 3, 0)}},
		{name: "they need not be the first input", op: "OneHot", in: tensors{list(1), list(2), text(shape{2}, "off", "on")}, want: tensors{text(shape{1, 2}, "off", "on")}},
		{name: "they are reversed", op: "ReverseSequence", in: tensors{grid, list(2, 1)}, want: tensors{text(shape{2, 2}, "äpple", "", "pear", "fig")}},
		{name: "only the empty one is zero", op: "NonZero", in: tensors{text(shape{3}, "0", "", "x")}, want: tensors{i64(shape{1, 2}, 0, 2)}},
		{name: "the greatest is the last in order", op: "ScatterElements", attrs: attrs{"reduction": "max"},
			in: tensors{text(shape{2}, "b", "b"), list(0, 1), text(shape{2}, "ab", "ba")}, want: tensors{text(shape{2}, "b", "ba")}},
		{name: "they are not added", op: "ScatterElements", attrs: attrs{"reduction": "add"}, in: tensors{text(shape{1}, "a"), list(0), text(shape{1}, "b")},
			err: `reduction "add" is not supported for strings`},
	})
}
