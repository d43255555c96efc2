package expand_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/expand"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

// Queries of 0 weigh all the values that they see alike, so most results here are plain means.

var ln3 = float32(math.Log(3))

// oneHead returns [1, 1, tokens, 1].
func oneHead(elements ...float32) *tensor.Tensor {
	return f32(shape{1, 1, len(elements), 1}, elements...)
}

func blank(sizes ...int) *tensor.Tensor {
	return tensor.Of(sizes, make([]float32, shape(sizes).Count()))
}

func TestAttention(t *testing.T) {
	const op = "Attention"
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	q, k, v := oneHead(0, 0), oneHead(0, 0, 0), oneHead(3, 6, 12)
	stage := func(name string, mode int, scores ...float32) example {
		keys := oneHead(0, 9999)
		return example{name: name, op: op, attrs: attrs{"qk_matmul_output_mode": mode, "scale": float32(2), "softcap": ln3},
			in:   tensors{oneHead(1), keys, oneHead(10, 20), f32(shape{2}, 0, ln3)},
			want: tensors{oneHead(19), keys, oneHead(10, 20), f32(shape{1, 1, 1, 2}, scores...)}}
	}
	check(t, []example{
		{name: "the scale follows from the size of a head", op: op,
			in:   tensors{f32(shape{1, 1, 1, 4}, 2*ln3, 0, 0, 0), f32(shape{1, 1, 2, 4}, 0, 0, 0, 0, 1, 0, 0, 0), oneHead(4, 8)},
			want: tensors{oneHead(7)}},
		{name: "a scale of 0 is not the default", op: op, attrs: attrs{"scale": float32(0)}, in: tensors{oneHead(1), v, v}, want: tensors{oneHead(7)}},
		{name: "merged heads", op: op, attrs: attrs{"q_num_heads": 4, "kv_num_heads": 2},
			in: tensors{blank(1, 1, 4), blank(1, 2, 2), f32(shape{1, 2, 2}, 1, 10, 3, 30)}, want: tensors{f32(shape{1, 1, 4}, 2, 2, 20, 20)}},
		{name: "causal queries follow the past", op: op, attrs: attrs{"is_causal": 1},
			in: tensors{q, q, oneHead(6, 12), nil, oneHead(0), oneHead(3)}, want: tensors{oneHead(4.5, 7), k, v}},
		{name: "and without one start at the first key", op: op, attrs: attrs{"is_causal": 1}, in: tensors{q, k, v}, want: tensors{oneHead(3, 4.5)}},
		{name: "a query that bools leave no key yields 0", op: op,
			in: tensors{q, k, v, tensor.Of(shape{2, 3}, []bool{true, false, true, false, false, false})}, want: tensors{oneHead(7.5, 0)}},
		{name: "a short mask hides the last keys", op: op, in: tensors{q, k, v, blank(2, 1)}, want: tensors{oneHead(3, 3)}},
		{name: "but in opset 23 broadcasts", op: op, version: 23, in: tensors{q, k, v, blank(2, 1)}, want: tensors{oneHead(7, 7)}},
		{name: "a NaN shows unless all its keys are masked", op: op,
			in: tensors{oneHead(nan, nan, 0), k, v, f32(shape{3, 3}, 0, 0, -inf, -inf, -inf, -inf, 0, 0, -inf)}, want: tensors{oneHead(nan, 0, 4.5)}},
		{name: "a key that is NaN shows too", op: op, in: tensors{q, oneHead(0, nan, 0), v, blank(3)}, want: tensors{oneHead(nan, nan)}},
		{name: "a causal query may see only masked keys", op: op, attrs: attrs{"is_causal": 1},
			in: tensors{oneHead(0, 0, nan), k, v, f32(shape{3}, -inf, 0, 0)}, want: tensors{oneHead(0, 6, nan)}},
		{name: "a query before all keys has weights of 0", op: op, attrs: attrs{"is_causal": 1, "qk_matmul_output_mode": 3},
			in:   tensors{q, k, v, nil, nil, nil, tensor.Vector[int64](1)},
			want: tensors{oneHead(0, 3), k, v, f32(shape{1, 1, 2, 3}, 0, 0, 0, 1, 0, 0)}},
		{name: "padding is hidden", op: op, in: tensors{q, k, v, nil, nil, nil, tensor.Vector[int64](2)}, want: tensors{oneHead(4.5, 4.5)}},
		{name: "causal queries are the last before the padding", op: op, attrs: attrs{"is_causal": 1},
			in: tensors{oneHead(0), k, v, nil, nil, nil, tensor.Vector[int64](2)}, want: tensors{oneHead(4.5)}},
		stage("the scaled scores", 0, 0, 19998), stage("the capped scores", 1, 0, ln3),
		stage("the masked scores", 2, 0, 2*ln3), stage("the weights", 3, 0.1, 0.9),

		{name: "merged heads without their number", op: op, in: tensors{blank(1, 1, 4), blank(1, 1, 4), blank(1, 1, 4)}, err: `"kv_num_heads" is missing`},
		{name: "no heads", op: op, attrs: attrs{"q_num_heads": 0, "kv_num_heads": 1}, in: tensors{blank(1, 1, 4), blank(1, 1, 4), blank(1, 1, 4)}, err: "a positive number of heads"},
		{name: "half a past", op: op, in: tensors{q, k, v, nil, k}, err: "both past_key and past_value"},
		{name: "a mask that is too long", op: op, in: tensors{q, k, v, blank(2, 4)}, err: "cannot broadcast the mask"},
		{name: "a precision of integers", op: op, attrs: attrs{"softmax_precision": 7}, in: tensors{q, k, v}, err: "expected a type of float"},
	})
}

func TestFlexAttention(t *testing.T) {
	build := func(mods func(b *graphtest.Builder) attrs) *graphtest.Builder {
		b := graphtest.New(1)
		b.Output(b.With(expand.OpFlexAttention, mods(b), b.Feed(blank(1, 2, 1, 1)), b.Feed(oneHead(0, 0)), b.Feed(oneHead(4, 8))))
		return b
	}
	applying := func(b *graphtest.Builder, op graph.Op, outer string) *graph.Def {
		return b.Sub(1, func(in []string) []string { return []string{b.Op(op, in[0], outer)} })
	}
	t.Run("both graphs apply, and read outer values", func(t *testing.T) {
		b := build(func(b *graphtest.Builder) attrs {
			return attrs{"score_mod": applying(b, "Add", b.Feed(f32(shape{2, 1, 2}, 0, ln3, 0, 0))), "prob_mod": applying(b, "Mul", b.Number(2))}
		})
		graphtest.RequireClose(t, []tensor.Tensor{*f32(shape{1, 2, 1, 1}, 14, 12)}, graphtest.Interpret(t, b.Graph(t), b.Feeds), 1e-6)
	})
	t.Run("a graph must keep the shape", func(t *testing.T) {
		b := build(func(b *graphtest.Builder) attrs { return attrs{"score_mod": applying(b, "Add", b.Weights(3, 1))} })
		require.ErrorContains(t, b.Scope().Check(b.Link(t)), "cannot reshape")
	})
	t.Run("a graph must have one input", func(t *testing.T) {
		b := build(func(b *graphtest.Builder) attrs {
			return attrs{"prob_mod": b.Sub(2, func(in []string) []string { return in[:1] })}
		})
		require.ErrorContains(t, b.Scope().Check(b.Link(t)), "one input and one output")
	})
}
