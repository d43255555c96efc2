package ops_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestOptionals(t *testing.T) {
	x, yes, no := sequenceOf(ramp(2)), tensors{tensor.Scalar(true)}, tensors{tensor.Scalar(false)}
	some, none := tensor.EncodeItems(tensor.OptionalOf(x.Type), x).Tensor(), tensor.EncodeItems(tensor.OptionalOf(x.Type)).Tensor()
	check(t, []example{
		{name: "one holds its input", op: "Optional", in: tensors{x}, want: tensors{some}},
		{name: "or nothing, of a type", op: "Optional", attrs: attrs{"type": x.Type}, want: tensors{none}},
		{name: "which must be named", op: "Optional", err: `attribute "type" is missing`},
		{name: "and not be optional", op: "Optional", attrs: attrs{"type": none.Type}, err: "which an optional cannot hold"},
		{name: "a full one has an element", op: "OptionalHasElement", in: tensors{some}, want: yes},
		{name: "so has a plain value, even an empty one", op: "OptionalHasElement", in: tensors{ramp(0)}, want: yes},
		{name: "an empty one has none", op: "OptionalHasElement", in: tensors{none}, want: no},
		{name: "nor has an absent input", op: "OptionalHasElement", want: no},
		{name: "the element is what it holds", op: "OptionalGetElement", in: tensors{some}, want: tensors{x}},
		{name: "a plain value is its own", op: "OptionalGetElement", in: tensors{x}, want: tensors{x}},
		{name: "there must be one", op: "OptionalGetElement", in: tensors{none}, err: "the optional is empty"},
	})
}
