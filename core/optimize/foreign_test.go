package optimize_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

func TestForeignOperatorsExpand(t *testing.T) {
	f32 := func(shape tensor.Shape, elements ...float32) *tensor.Tensor { return tensor.Of(shape, elements) }
	row, square := f32(tensor.Shape{1, 2}, -1, 1), f32(tensor.Shape{2, 2}, 1, 2, 3, 4)
	signal := f32(tensor.Shape{1, 1, 2}, -1, 3)
	for _, c := range []struct {
		name  string
		op    graph.Op
		attrs attrs
		in    []*tensor.Tensor
		want  *tensor.Tensor
		err   string
	}{
		{name: "FusedConv adds the residual before the activation", op: "FusedConv",
			attrs: attrs{"activation": "Clip", "activation_params": []float32{-2, 9}},
			in:    []*tensor.Tensor{signal, f32(tensor.Shape{1, 1, 1}, 2), tensor.Vector[float32](1), signal},
			want:  f32(tensor.Shape{1, 1, 2}, -2, 9)},
		{name: "FusedGemm passes parameters on", op: "FusedGemm",
			attrs: attrs{"activation": "LeakyRelu", "activation_alpha": float32(0.5), "alpha": float32(-1)},
			in:    []*tensor.Tensor{row, square}, want: f32(tensor.Shape{1, 2}, -1, -1)},
		{name: "FusedMatMul transposes and scales", op: "FusedMatMul", attrs: attrs{"transB": 1, "alpha": float32(3)},
			in: []*tensor.Tensor{row, square}, want: f32(tensor.Shape{1, 2}, 3, 3)},
		{name: "FusedMatMul moves the first axis behind the batch", op: "FusedMatMul", attrs: attrs{"transBatchA": 1},
			in:   []*tensor.Tensor{f32(tensor.Shape{2, 3, 1}, 1, 2, 3, 4, 5, 6), f32(tensor.Shape{1, 1, 1}, 1)},
			want: f32(tensor.Shape{3, 2, 1}, 1, 4, 2, 5, 3, 6)},
		{name: "BiasGelu", op: "BiasGelu", in: []*tensor.Tensor{row, tensor.Vector[float32](1, 0)}, want: f32(tensor.Shape{1, 2}, 0, 0.8413447)},
		{name: "FastGelu", op: "FastGelu", in: []*tensor.Tensor{row}, want: f32(tensor.Shape{1, 2}, -0.158808, 0.841192)},
		{name: "QuickGelu", op: "QuickGelu", in: []*tensor.Tensor{row}, want: f32(tensor.Shape{1, 2}, -0.1542042, 0.8457958)},
		{name: "SkipLayerNormalization", op: "SkipLayerNormalization",
			in:   []*tensor.Tensor{row, row, tensor.Vector[float32](2, 3), tensor.Vector[float32](1, 1), tensor.Vector[float32](9, 0)},
			want: f32(tensor.Shape{1, 2}, 3, -2)},

		{name: "too few inputs", op: "BiasGelu", in: []*tensor.Tensor{row}, err: "it must have 2 to 2 inputs"},
		{name: "too few parameters", op: "FusedConv", attrs: attrs{"activation": "Clip"}, in: []*tensor.Tensor{signal, signal}, err: "takes 2 parameters"},
		{name: "an unknown activation", op: "FusedGemm", attrs: attrs{"activation": "Warp"}, in: []*tensor.Tensor{row, square}, err: "lacks the activation Warp"},
		{name: "an unknown attribute", op: "QuickGelu", attrs: attrs{"beta": 1}, in: []*tensor.Tensor{row}, err: `attribute "beta" is not supported`},
		{name: "a fault is blamed on the fused node", op: "FusedGemm", in: []*tensor.Tensor{square, row}, err: `node "n0" (com.microsoft.FusedGemm): cannot multiply`},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := graphtest.New(1)
			var inputs []string
			for _, in := range c.in {
				inputs = append(inputs, b.Feed(in))
			}
			b.Output(b.With("com.microsoft."+c.op, c.attrs, inputs...))
			g, err := optimized(t, b)
			if c.err != "" {
				require.ErrorContains(t, err, c.err)
				return
			}
			require.NoError(t, err)
			graphtest.RequireClose(t, []tensor.Tensor{*c.want}, graphtest.Interpret(t, g, b.Feeds), 1e-6)
		})
	}
}
