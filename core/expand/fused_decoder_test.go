package expand_test

import (
	"math"
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestGroupQueryAttention(t *testing.T) {
	const op = "com.microsoft.GroupQueryAttention"
	one, nan := attrs{"num_heads": 1, "kv_num_heads": 1}, float32(math.NaN())
	total := func(n int32) *tensor.Tensor { return int32s(shape{}, n) }
	prompt := func(name string, a attrs, more tensors, y ...float32) example {
		in := tensors{blank(1, 3, 1), blank(1, 3, 1), sequence(3, 6, 12), nil, nil, int32s(shape{1}, 2), total(3)}
		return example{name: name, op: op, attrs: a, in: append(in, more...), want: tensors{sequence(y...)}}
	}
	// Position 1 turns a pair by a quarter, and position 2 by a half.
	cos, sin, pair := f32(shape{3, 1}, 1, 0, -1), f32(shape{3, 1}, 0, 1, 0), f32(shape{1, 1, 2}, 1, 2)
	turned := func(name string, positions *tensor.Tensor, key ...float32) example {
		return example{name: name, op: op, attrs: one.With("do_rotary", 1),
			in:   tensors{blank(1, 1, 2), pair, pair, blank(1, 1, 1, 2), blank(1, 1, 1, 2), int32s(shape{1}, 1), total(2), cos, sin, positions},
			want: tensors{f32(shape{1, 1, 2}, 0.5, 1), f32(shape{1, 1, 2, 2}, 0, 0, key[0], key[1])}}
	}
	check(t, []example{
		prompt("a prompt is causal", one, nil, 3, 4.5, 7),
		prompt("a window counts the token itself", one.With("local_window_size", 2), nil, 3, 4.5, 9),
		prompt("a smooth softmax has a score of 0 more", one.With("smooth_softmax", 1).With("local_window_size", 2), nil, 1.5, 3, 6),
		prompt("a sink has its own", one, tensors{nil, nil, nil, nil, tensor.Vector(ln3)}, 0.75, 1.8, 3.5),
		{name: "packed heads", op: op, attrs: attrs{"num_heads": 2, "kv_num_heads": 1},
			in:   tensors{f32(shape{1, 1, 4}, 1, 2, 3, 4), nil, nil, nil, nil, int32s(shape{1}, 0), total(1)},
			want: tensors{f32(shape{1, 1, 2}, 4, 4), oneHead(3), oneHead(4)}},
		{name: "each of a batch goes on from its own length, and the cache grows", op: op, attrs: one,
			in: tensors{blank(2, 1, 1), blank(2, 1, 1), f32(shape{2, 1, 1}, 12, 20), blank(2, 1, 2, 1), f32(shape{2, 1, 2, 1}, 3, 6, 10, nan),
				int32s(shape{2}, 2, 1), total(3)},
			want: tensors{f32(shape{2, 1, 1}, 7, 15), blank(2, 1, 3, 1), f32(shape{2, 1, 3, 1}, 3, 6, 12, 10, 20, 0)}},
		{name: "a buffer keeps its size, and the bias and the weights have that of the tokens", op: op, attrs: one.With("qk_output", 2),
			in: tensors{sequence(0), sequence(0), sequence(8), oneHead(0, nan, nan), oneHead(4, nan, nan), int32s(shape{1}, 1), total(2),
				nil, nil, nil, f32(shape{1, 1, 1, 2}, 0, ln3)},
			want: tensors{sequence(7), oneHead(0, 0, 0), oneHead(4, 8, 0), f32(shape{1, 1, 1, 2}, 0.25, 0.75)}},
		turned("a key turns by its place", nil, -2, 1),
		turned("or by its position", tensor.Of(shape{1, 1}, []int64{2}), -1, -2),

		{name: "no lengths", op: op, attrs: one, in: tensors{blank(1, 1, 3)}, err: "it must have seqlens_k"},
		{name: "no tables", op: op, attrs: one.With("do_rotary", 1), in: tensors{blank(1, 1, 3), nil, nil, nil, nil, int32s(shape{1}, 0), total(1)}, err: "lacks cos_cache"},
		{name: "a quantized cache", op: op, attrs: one.With("k_quant_type", "PER_TENSOR"),
			in: tensors{blank(1, 1, 3), nil, nil, nil, nil, int32s(shape{1}, 0), total(1)}, err: `"k_quant_type" is "PER_TENSOR"`},
		{name: "RotaryEmbedding counts on from a single position", needsRanks: true, op: "com.microsoft.RotaryEmbedding",
			in: tensors{f32(shape{1, 2, 2}, 1, 2, 3, 4), tensor.Vector[int64](1), cos, sin}, want: tensors{f32(shape{1, 2, 2}, -2, 1, -3, -4)}},
	})
}
