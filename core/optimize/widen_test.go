package optimize_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

func typed(t tensor.Type, elements ...float64) *tensor.Tensor {
	return tensor.Narrow(t, tensor.Shape{len(elements)}, elements)
}

func halves(elements ...float64) *tensor.Tensor { return typed(tensor.Float16, elements...) }

func randomHalves(b *builder, shape ...int) *tensor.Tensor {
	return tensor.Narrow(tensor.Float16, shape, tensor.Widen[float64](b.Random(shape...)))
}

func castAs(b *builder, x string, t tensor.Type) string {
	return b.With("Cast", attrs{"to": int(t)}, x)
}

// bothWays returns the graph as Check leaves it, and as Run does.
func bothWays(t *testing.T, b *builder) []*graph.Graph {
	t.Helper()
	g, err := optimized(t, b)
	require.NoError(t, err)
	return []*graph.Graph{b.Graph(t), g}
}

func TestWideningRoundsTheSameValuesOptimizedOrNot(t *testing.T) {
	// Each case gets 2048 + 1, which float16 rounds to 2048, and then has 2048 taken off.
	const kept, rounded = 1, 0
	for name, test := range map[string]struct {
		between func(b *builder, sum string) string
		want    float64
	}{
		"not between nodes": {func(_ *builder, sum string) string { return sum }, kept},
		"not in views and movement": {func(b *builder, sum string) string {
			return b.Op("Gather", b.Op("Transpose", b.Op("Reshape", sum, b.Ints(1, 1))), b.Const(tensor.Scalar[int64](0)))
		}, kept},
		"not beside a constant": {func(b *builder, sum string) string {
			return b.Op("Where", b.Feed(tensor.Scalar(true)), sum, b.With("Constant", attrs{"value": halves(0)}))
		}, kept},
		"not where it is an output too": {func(b *builder, sum string) string { b.Output(sum); return sum }, kept},
		"not at the edges of a function": {func(b *builder, sum string) string {
			b.Function("f", 1, func(in []string) []string { return []string{b.Op("Abs", in[0])} })
			return b.Op("f", sum)
		}, kept},
		"not in an expansion":   {func(b *builder, sum string) string { return b.Op("com.microsoft.Gelu", sum) }, kept},
		"in a cast to its type": {func(b *builder, sum string) string { return castAs(b, sum, tensor.Float16) }, rounded},
		"in a cast like itself": {func(b *builder, sum string) string { return b.Op("CastLike", sum, sum) }, rounded},
		"before a cast that widens": {func(b *builder, sum string) string {
			return castAs(b, b.Op("Sub", castAs(b, sum, tensor.Float32), b.Number(1)), tensor.Float16)
		}, rounded - 1},
		"where it joins an input": {func(b *builder, sum string) string {
			return b.Op("Gather", concat(b, b.Op("Identity", b.Feed(halves(0))), sum), b.Ints(1))
		}, rounded},
	} {
		for source, add := range map[string]func(*builder, *tensor.Tensor) string{"input": (*builder).Feed, "constant": (*builder).Const} {
			t.Run(name+"/"+source, func(t *testing.T) {
				b := graphtest.New(1)
				x := add(b, halves(2048))
				b.Output(b.Op("Sub", test.between(b, b.Op("Add", x, b.Const(halves(1)))), x))
				for _, g := range bothWays(t, b) {
					got := graphtest.Interpret(t, g, b.Feeds)
					assert.Equal(t, *halves(test.want), got[len(got)-1])
				}
			})
		}
	}
}

func TestWideningGivesEachOutputItsType(t *testing.T) {
	const f16, bf16, f32 = tensor.Float16, tensor.BFloat16, tensor.Float32
	for _, test := range []struct {
		op    graph.Op
		attrs attrs
		in    []tensor.Type
		want  []tensor.Type
	}{
		{"Less", nil, []tensor.Type{f16, f16}, []tensor.Type{tensor.Bool}},
		{"IsNaN", nil, []tensor.Type{tensor.Float8E5M2}, []tensor.Type{tensor.Bool}},
		{"ArgMax", nil, []tensor.Type{bf16}, []tensor.Type{tensor.Int64}},
		{"Pow", nil, []tensor.Type{f16, tensor.Int32}, []tensor.Type{f16}},
		{"Pow", nil, []tensor.Type{f32, f16}, []tensor.Type{f32}},
		{"LayerNormalization", nil, []tensor.Type{f16, f16}, []tensor.Type{f16, f32, f32}},
		{"RMSNormalization", nil, []tensor.Type{f32, bf16}, []tensor.Type{bf16}},
		{"RMSNormalization", nil, []tensor.Type{f16, f32}, []tensor.Type{f32}},
		{"RMSNormalization", nil, []tensor.Type{f16, tensor.Float64}, []tensor.Type{tensor.Float64}},
		{"MaxPool", attrs{"kernel_shape": []int{1}}, []tensor.Type{f16}, []tensor.Type{f16, tensor.Int64}},
		{"BatchNormalization", nil, []tensor.Type{f32, f16, f16, bf16, bf16}, []tensor.Type{f32}},
	} {
		t.Run(string(test.op), func(t *testing.T) {
			b := graphtest.New(1)
			inputs := []string{b.Feed(typed(test.in[0], 1, 2, 3, 4).Reshaped(tensor.Shape{1, 2, 2}))}
			for _, element := range test.in[1:] {
				inputs = append(inputs, b.Feed(typed(element, 1, 2)))
			}
			b.Output(b.Node(test.op, test.attrs, len(test.want), inputs...)...)
			for _, g := range bothWays(t, b) {
				for i, got := range graphtest.Interpret(t, g, b.Feeds) {
					assert.Equal(t, test.want[i], got.Type, "output %d", i)
				}
			}
		})
	}
}

func TestNarrowValuesAreRight(t *testing.T) {
	int4s := typed(tensor.Int4, -8, 1, 2, 3, 4, 5, 6, 7, -1).Reshaped(tensor.Shape{3, 3})
	doubled := func(b *builder, x string) *graph.Def {
		return b.Sub(0, func([]string) []string { return []string{b.Op("Add", x, x)} })
	}
	for name, test := range map[string]struct {
		build func(b *builder) string
		want  *tensor.Tensor
	}{
		"a packed Transpose": {func(b *builder) string { return b.Op("Flatten", b.Op("Transpose", b.Feed(int4s))) },
			typed(tensor.Int4, -8, 3, 6, 1, 4, 7, 2, 5, -1).Reshaped(tensor.Shape{3, 3})},
		"a packed Pad": {func(b *builder) string {
			return b.Op("Pad", b.Feed(typed(tensor.Uint2, 3, 2, 1)), b.Ints(1, 1), b.Const(typed(tensor.Uint2, 2)))
		}, typed(tensor.Uint2, 2, 3, 2, 1, 2)},
		"a packed float": {func(b *builder) string { return b.Op("Pad", b.Const(typed(tensor.Float4E2M1, -6, 0.5)), b.Ints(1, 0)) },
			typed(tensor.Float4E2M1, 0, -6, 0.5)},
		"an interpolation": {func(b *builder) string {
			return b.With("Resize", attrs{"mode": "linear"}, b.Feed(halves(0, 4)), "", "", b.Ints(4))
		}, halves(0, 1, 3, 4)},
		"a Range": {func(b *builder) string {
			return b.Op("Range", b.Const(halves(2047)), b.Feed(halves(2052)), b.Const(halves(1)))
		}, halves(2047, 2048, 2048, 2050, 2052)},
		"the number of an expansion": {func(b *builder) string {
			return b.With("com.microsoft.FusedMatMul", attrs{"alpha": float32(0x1p-30)}, b.Feed(halves(0x1p15)), b.Feed(halves(0x1p15)))
		}, halves(1).Reshaped(tensor.Shape{})},
		"a branch": {func(b *builder) string {
			x := b.Feed(halves(1.5))
			return b.With("If", attrs{"then_branch": doubled(b, x), "else_branch": doubled(b, x)}, b.Feed(tensor.Scalar(true)))
		}, halves(3)},
		"a loop": {func(b *builder) string {
			body := b.Sub(3, func(in []string) []string { return []string{in[1], b.Op("Transpose", in[2])} })
			return b.With("Loop", attrs{"body": body}, b.Feed(tensor.Scalar[int64](4)), "", b.Feed(int4s))
		}, int4s},
		"a recursion": {func(b *builder) string {
			b.Function("grow", 1, func(in []string) []string {
				again := b.Sub(0, func([]string) []string { return []string{b.Op("grow", b.Op("Add", in[0], in[0]))} })
				return []string{b.With("If", attrs{"then_branch": again, "else_branch": doubled(b, in[0])}, b.Op("Less", in[0], b.Const(halves(10))))}
			})
			return b.Op("grow", b.Feed(halves(1.5)))
		}, halves(24)},
	} {
		t.Run(name, func(t *testing.T) {
			b := graphtest.New(1)
			b.Output(test.build(b))
			for _, g := range bothWays(t, b) {
				graphtest.RequireClose(t, []tensor.Tensor{*test.want}, graphtest.Setup{}.Runner(t, g).Results(t, b.Feeds...), 0)
			}
		})
	}
}

func TestAModelOfHalvesIsCastOnlyAtItsEdges(t *testing.T) {
	gelu := func(root *tensor.Tensor) func(b *builder) string {
		return func(b *builder) string {
			x := b.Feed(typed(root.Type, -1, 0.5, 2))
			erf := b.Op("Erf", b.Op("Div", x, b.Const(root)))
			return b.Op("Mul", b.Op("Mul", x, b.Op("Add", erf, b.Const(typed(root.Type, 1)))), b.Const(typed(root.Type, 0.5)))
		}
	}
	for _, c := range []rewrite{
		{"Gelu", gelu(halves(math.Sqrt2)), "Cast Gelu Cast"},
		{"Gelu of bfloat16", gelu(typed(tensor.BFloat16, math.Sqrt2)), "Cast Gelu Cast"},
		{"not a Gelu by the next number", gelu(halves(math.Sqrt2 + 0x1p-10)), "Cast Div Erf Add Mul Mul Cast"},
		{"not a Gelu of float32 by a rounded number", gelu(tensor.Vector[float32](1.4140625)), "Div Erf Add Mul Mul"},
		{"LayerNormalization", func(b *builder) string {
			x := b.Feed(randomHalves(b, 2, 8))
			centred := b.Op("Sub", x, b.Op("ReduceMean", x, b.Ints(-1)))
			variance := b.Op("ReduceMean", b.Op("Pow", centred, b.Const(halves(2))), b.Ints(-1))
			y := b.Op("Div", centred, b.Op("Sqrt", b.Op("Add", variance, b.Const(halves(1e-3)))))
			return b.Op("Mul", y, b.Const(randomHalves(b, 8)))
		}, "Cast LayerNormalization Cast"},
		{"a convolution takes in its normalization", func(b *builder) string {
			y, each := b.Op("Conv", b.Feed(randomHalves(b, 1, 2, 3, 3)), b.Const(randomHalves(b, 2, 2, 1, 1))), b.Const(halves(2, 3))
			return b.Op("Relu", b.Op("BatchNormalization", y, each, each, each, each))
		}, "Cast Conv Relu Cast"},
		{"a table stays narrow", func(b *builder) string {
			return b.Op("Relu", b.Op("Gather", b.Const(randomHalves(b, 9, 2)), b.Feed(tensor.Vector[int64](3))))
		}, "Gather Cast Relu Cast"},
		{"a cache stays narrow", func(b *builder) string {
			return concat(b, b.Feed(halves(1, 2)), b.Op("Relu", b.Feed(halves(3))))
		}, "Cast Relu Cast Concat"},
		{"a shape needs no rounding", func(b *builder) string {
			return b.Op("Shape", b.Op("Relu", castAs(b, b.Input(batch), tensor.Float16)))
		}, "Cast Cast Relu Shape"},
		{"a CastLike does not read its target", func(b *builder) string {
			return b.Op("CastLike", b.Input(2), b.Op("Relu", b.Feed(halves(1))))
		}, "Cast"},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := graphtest.New(1)
			b.Output(c.build(b))
			graphs := bothWays(t, b)
			assert.Equal(t, strings.Fields(c.want), strings.Fields(graphtest.Ops(graphs[1])))
			graphtest.RequireClose(t, graphtest.Interpret(t, graphs[0], b.Feeds), graphtest.Interpret(t, graphs[1], b.Feeds), 0x1p-10)
		})
	}
}

func TestWideningLetsNoFaultThrough(t *testing.T) {
	for want, build := range map[string]func(b *builder) string{
		"input 1 (B) is float32, expected float16 like those before it": func(b *builder) string { return b.Op("Add", b.Feed(halves(1)), b.Input(1)) },
		"input 0 (X) is float16, expected one of [bool]":                func(b *builder) string { return b.Op("Not", b.Feed(halves(1))) },
		"cannot broadcast [2] with [3]":                                 func(b *builder) string { return b.Op("Add", b.Feed(halves(1, 2)), b.Feed(halves(1, 2, 3))) },
	} {
		b := graphtest.New(1)
		b.Output(build(b))
		_, err := optimized(t, b)
		assert.ErrorContains(t, err, want)
	}
}
