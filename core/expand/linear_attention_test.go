package expand_test

import (
	"math"
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

func TestLinearAttention(t *testing.T) {
	const op = "LinearAttention"
	rule := func(name string) attrs { return attrs{"q_num_heads": 2, "kv_num_heads": 2, "update_rule": name} }
	ones, v := f32(shape{1, 1, 2}, 1, 1), f32(shape{1, 1, 2}, 3, 5)
	check(t, []example{
		{name: "the state starts at 0", op: op, attrs: rule("linear"), in: tensors{ones, ones, v}, want: tensors{v, f32(shape{1, 2, 1, 1}, 3, 5)}},
		{name: "a decay for each head, and one beta for all", op: op, attrs: rule("gated_delta").With("scale", float32(2)),
			in:   tensors{ones, ones, v, f32(shape{1, 2, 1, 1}, 2, 2), f32(shape{1, 1, 2}, 0, -math.Ln2), f32(shape{1, 1, 1}, 0.5)},
			want: tensors{f32(shape{1, 1, 2}, 5, 6), f32(shape{1, 2, 1, 1}, 2.5, 3)}},
		{name: "a rule without its input", op: op, attrs: rule("gated"), in: tensors{ones, ones, v}, err: "it must have decay"},
	})
}

func TestCausalConvWithState(t *testing.T) {
	row := func(elements ...float32) *tensor.Tensor { return f32(shape{1, 1, len(elements)}, elements...) }
	for name, c := range map[string]struct{ x, past, y, present *tensor.Tensor }{
		"zeros stand before the first run":   {row(1, 2, 3), nil, row(1, 12, 123), row(2, 3)},
		"a short run keeps part of the past": {row(4), row(2, 3), row(234), row(3, 4)},
	} {
		t.Run(name, func(t *testing.T) {
			b := graphtest.New(1)
			inputs := []string{b.Feed(c.x), b.Const(row(100, 10, 1)), "", ""}
			if c.past != nil {
				inputs[3] = b.Feed(c.past)
			}
			b.Output(b.Node("CausalConvWithState", nil, 2, inputs...)...)
			graphtest.RequireClose(t, []tensor.Tensor{*c.y, *c.present}, graphtest.Interpret(t, b.Graph(t), b.Feeds), 0)
		})
	}
}
