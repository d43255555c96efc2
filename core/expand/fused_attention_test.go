package expand_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func int32s(s shape, elements ...int32) *tensor.Tensor { return tensor.Of(s, elements) }

// sequence returns [1, tokens, 1].
func sequence(elements ...float32) *tensor.Tensor {
	return f32(shape{1, len(elements), 1}, elements...)
}

func TestProjectedAttention(t *testing.T) {
	const op = "com.microsoft.Attention"
	one, x, onlyValues := attrs{"num_heads": 1}, sequence(3, 6, 12), f32(shape{1, 3}, 0, 0, 1)
	masked := func(name string, mask *tensor.Tensor, y ...float32) example {
		return example{name: name, needsRanks: true, op: op, attrs: one, in: tensors{x, onlyValues, nil, mask}, want: tensors{sequence(y...)}}
	}
	check(t, []example{
		masked("a mask of ends", int32s(shape{1}, 2), 4.5, 4.5, 4.5),
		masked("a mask of ends and starts", int32s(shape{2}, 3, 1), 9, 9, 9),
		masked("a mask of ends and running totals", int32s(shape{5}, 2, 1, 3, 0, 3), 4.5, 4.5, 4.5),
		masked("a mask of keys", int32s(shape{1, 3}, 1, 0, 1), 7.5, 7.5, 7.5),
		masked("a mask of queries and keys", int32s(shape{1, 3, 3}, 0, 0, 1, 0, 1, 0, 0, 0, 0), 12, 6, 7),
		masked("a mask for the longest sequence", int32s(shape{1, 1, 4, 4}, 1, 0, 0, 1, 1, 1, 0, 1, 0, 1, 1, 1, 1, 1, 1, 1), 3, 4.5, 9),
		{name: "the filter and the bias are added", needsRanks: true, op: op, attrs: one.With("mask_filter_value", -ln3),
			in:   tensors{sequence(10, 20), onlyValues, nil, int32s(shape{1, 2}, 0, 1), nil, f32(shape{1, 1, 2, 2}, 0, ln3, ln3, 0)},
			want: tensors{sequence(19, 15)}},
		{name: "values of another size, with a bias", op: op, attrs: one.With("qkv_hidden_sizes", []int{1, 1, 2}),
			in: tensors{sequence(2), f32(shape{1, 4}, 0, 0, 1, 2), tensor.Vector[float32](0, 0, 10, 20)}, want: tensors{f32(shape{1, 1, 2}, 12, 24)}},
		{name: "a past", op: op, attrs: one.With("unidirectional", 1), in: tensors{sequence(6, 12), onlyValues, nil, nil, f32(shape{2, 1, 1, 1, 1}, 0, 3)},
			want: tensors{sequence(4.5, 7), f32(shape{2, 1, 1, 3, 1}, 0, 0, 0, 3, 6, 12)}},
		{name: "a past in a buffer", op: op, attrs: one.With("past_present_share_buffer", 1),
			in:   tensors{sequence(6), onlyValues, nil, nil, f32(shape{2, 1, 1, 3, 1}, 9, 9, 9, 3, 9, 9), nil, int32s(shape{}, 1)},
			want: tensors{sequence(4.5), f32(shape{2, 1, 1, 3, 1}, 9, 0, 9, 3, 6, 9)}},
		{name: "keys turn by their places", op: op, attrs: one.With("do_rotary", 1),
			in:   tensors{sequence(1), f32(shape{1, 12}, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0), nil, nil, blank(2, 1, 1, 1, 4)},
			want: tensors{blank(1, 1, 4), f32(shape{2, 1, 1, 2, 4}, 0, 0, 0, 0, 0.5403023, 0.99995, 0.841471, 0.0099998, 0, 0, 0, 0, 0, 0, 0, 0)}},
		{name: "a mask of no axes", op: op, attrs: one, in: tensors{x, onlyValues, nil, int32s(shape{}, 1)}, err: "1 to 4 axes"},
	})
}

func TestMultiHeadAttention(t *testing.T) {
	const op = "com.microsoft.MultiHeadAttention"
	one, two, bias := attrs{"num_heads": 1}, attrs{"num_heads": 2}, tensor.Vector[float32](0, 1, 10)
	buffer := f32(shape{2, 1, 2, 1}, 2, 0, 20, 0)
	check(t, []example{
		{name: "the bias goes into the present", op: op, attrs: one.With("unidirectional", 1),
			in:   tensors{sequence(0), sequence(0), sequence(2), bias, nil, nil, oneHead(0), oneHead(4)},
			want: tensors{sequence(8), oneHead(0, 1), oneHead(4, 12)}},
		{name: "keys and values in heads take no bias", needsRanks: true, op: op, attrs: one, in: tensors{sequence(0), oneHead(0, 0), oneHead(2, 4), bias}, want: tensors{sequence(3)}},
		{name: "packed queries, keys and values", op: op, attrs: two,
			in: tensors{f32(shape{1, 2, 2, 3, 1}, 0, 7, 1, 0, 8, 10, 0, 9, 3, 0, 6, 30)}, want: tensors{f32(shape{1, 2, 2}, 2, 20, 2, 20)}},
		{name: "packed keys and values", op: op, attrs: two,
			in: tensors{blank(1, 1, 2), f32(shape{1, 2, 2, 2, 1}, 7, 1, 8, 10, 9, 3, 6, 30)}, want: tensors{f32(shape{1, 1, 2}, 2, 20)}},
		{name: "the scores have the mask", needsRanks: true, op: op, attrs: one, in: tensors{sequence(2), sequence(1, 3), sequence(5, 6), nil, int32s(shape{1}, 1)},
			want: tensors{sequence(5), oneHead(1, 3), oneHead(5, 6), f32(shape{1, 1, 1, 2}, 2, -9994)}},
		{name: "each beam reads the past of its parent", op: op, attrs: one,
			in: tensors{blank(2, 1, 1), blank(2, 1, 1), f32(shape{2, 1, 1}, 4, 40), nil, nil, nil, blank(2, 1, 2, 1), buffer,
				int32s(shape{1}, 1), int32s(shape{1, 2, 2}, 1, 99, 0, 99)},
			want: tensors{f32(shape{2, 1, 1}, 12, 21), blank(2, 1, 2, 1), f32(shape{2, 1, 2, 1}, 2, 4, 20, 40)}},
		{name: "a value without a key", op: op, attrs: one, in: tensors{sequence(0), nil, sequence(0)}, err: "a value, and no key"},
	})
}
