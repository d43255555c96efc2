package ops_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

// sequenceOf returns a sequence of at least one tensor.
func sequenceOf(items ...*tensor.Tensor) *tensor.Tensor {
	return graphtest.Sequence(items[0].Type, items...)
}

func TestSequences(t *testing.T) {
	a, b, c, at := ramp(2), ramp(0, 3), f32(shape{}, 7), tensor.Scalar[int64]
	ab, none, word := sequenceOf(a, b), graphtest.Sequence(tensor.Float32), graphtest.Strings(shape{}, "word")
	check(t, []example{
		{name: "an empty one is of floats by default", op: "SequenceEmpty", want: tensors{none}},
		{name: "or of the type named", op: "SequenceEmpty", attrs: attrs{"dtype": int64(tensor.String)}, want: tensors{graphtest.Sequence(tensor.String)}},
		{name: "which must be a tensor's", op: "SequenceEmpty", attrs: attrs{"dtype": int64(14)}, err: `"dtype" is complex64`},
		{name: "items may differ in shape", op: "SequenceConstruct", in: tensors{a, b}, want: tensors{ab}},
		{name: "but not in type", op: "SequenceConstruct", in: tensors{a, word}, err: "input 1 is string, expected float32"},
		{name: "an insert goes last by default", op: "SequenceInsert", in: tensors{ab, c}, want: tensors{sequenceOf(a, b, c)}},
		{name: "at -1 it goes before the last", op: "SequenceInsert", in: tensors{ab, c, at(-1)}, want: tensors{sequenceOf(a, c, b)}},
		{name: "it may go at the length", op: "SequenceInsert", in: tensors{none, c, tensor.Scalar[int32](0)}, want: tensors{sequenceOf(c)}},
		{name: "but not beyond", op: "SequenceInsert", in: tensors{ab, c, at(3)}, err: "position 3 is out of range for a sequence of length 2"},
		{name: "it must be of the items' type", op: "SequenceInsert", in: tensors{ab, word}, err: "cannot insert string into sequence(float32)"},
		{name: "the last is erased by default", op: "SequenceErase", in: tensors{ab}, want: tensors{sequenceOf(a)}},
		{name: "or the one named", op: "SequenceErase", in: tensors{ab, at(-2)}, want: tensors{sequenceOf(b)}},
		{name: "there must be one to erase", op: "SequenceErase", in: tensors{none}, err: "out of range for a sequence of length 0"},
		{name: "an item is counted from the end", op: "SequenceAt", in: tensors{ab, at(-2)}, want: tensors{a}},
		{name: "an item may be of strings", op: "SequenceAt", in: tensors{sequenceOf(word), list(0)}, want: tensors{word}},
		{name: "there is none at the length", op: "SequenceAt", in: tensors{ab, at(2)}, err: "position 2 is out of range"},
		{name: "a position is one number", op: "SequenceAt", in: tensors{ab, list()}, err: "position has shape [0], expected one element"},
		{name: "items are counted", op: "SequenceLength", in: tensors{ab}, want: tensors{at(2)}},
		{name: "two are joined", op: ops.SequenceJoin, in: tensors{ab, sequenceOf(c)}, want: tensors{sequenceOf(a, b, c)}},
	})
}

func TestSplitToSequence(t *testing.T) {
	const op = "SplitToSequence"
	x, text, columns := ramp(2, 3), graphtest.Strings, attrs{"axis": int64(-1), "keepdims": int64(0)}
	check(t, []example{
		{name: "each slice is an item", op: op, in: tensors{x}, want: tensors{sequenceOf(ramp(1, 3), f32(shape{1, 3}, 3, 4, 5))}},
		{name: "which may lose the axis", op: op, attrs: columns, in: tensors{x},
			want: tensors{sequenceOf(f32(shape{2}, 0, 3), f32(shape{2}, 1, 4), f32(shape{2}, 2, 5))}},
		{name: "with a length it does not, and the last is shorter", op: op, attrs: columns, in: tensors{x, tensor.Scalar[int32](2)},
			want: tensors{sequenceOf(f32(shape{2, 2}, 0, 1, 3, 4), f32(shape{2, 1}, 2, 5))}},
		{name: "a listed length may be 0", op: op, in: tensors{x, list(0, 2)}, want: tensors{sequenceOf(ramp(0, 3), x)}},
		{name: "an empty axis has no items", op: op, in: tensors{ramp(0, 3)}, want: tensors{graphtest.Sequence(tensor.Float32)}},
		{name: "strings are split", op: op, attrs: columns, in: tensors{text(shape{2, 2}, "a", "bb", "", "d")},
			want: tensors{sequenceOf(text(shape{2}, "a", ""), text(shape{2}, "bb", "d"))}},
		{name: "lengths must add up", op: op, in: tensors{x, list(1, 2)}, err: "split is [1, 2], expected lengths that add up to 2"},
		{name: "with none negative", op: op, in: tensors{x, list(-1, 3)}, err: "expected lengths that add up to 2"},
		{name: "one length cannot be 0", op: op, in: tensors{x, tensor.Scalar[int64](0)}, err: "split is 0, expected 1 or more"},
		{name: "too many empty items are refused at once", op: op, in: tensors{ramp(1<<45, 0)}, err: "out of memory"},
	})
}

func TestConcatFromSequence(t *testing.T) {
	const op = "ConcatFromSequence"
	along := func(axis, isNew int64) attrs { return attrs{"axis": axis, "new_axis": isNew} }
	text, pair := graphtest.Strings, sequenceOf(ramp(2), f32(shape{2}, 8, 9))
	check(t, []example{
		{name: "sizes may differ along the axis", op: op, attrs: along(-1, 0), in: tensors{sequenceOf(ramp(2, 1), ramp(2, 0), ramp(2, 2))},
			want: tensors{f32(shape{2, 3}, 0, 0, 1, 1, 2, 3)}},
		{name: "a new axis may come first", op: op, attrs: along(-2, 1), in: tensors{pair}, want: tensors{f32(shape{2, 2}, 0, 1, 8, 9)}},
		{name: "or last", op: op, attrs: along(-1, 1), in: tensors{pair}, want: tensors{f32(shape{2, 2}, 0, 8, 1, 9)}},
		{name: "strings are interleaved", op: op, attrs: along(1, 1), in: tensors{sequenceOf(text(shape{2}, "a", ""), text(shape{2}, "bb", "d"))},
			want: tensors{text(shape{2, 2}, "a", "bb", "", "d")}},
		{name: "stacked sizes must agree", op: op, attrs: along(0, 1), in: tensors{sequenceOf(ramp(2), ramp(3))}, err: "cannot concatenate [2] and [3]"},
		{name: "and so must ranks", op: op, attrs: along(1, 0), in: tensors{sequenceOf(ramp(2, 1), ramp(2))}, err: "cannot concatenate [2, 1] and [2]"},
		{name: "the axis must be there", op: op, attrs: along(1, 0), in: tensors{pair}, err: "axis 1 is out of range for rank 1"},
		{name: "and so must an item", op: op, attrs: along(0, 0), in: tensors{graphtest.Sequence(tensor.Float32)}, err: "the sequence is empty"},
	})
}
