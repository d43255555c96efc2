package optimize_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

type (
	attrs   = graph.Attrs
	builder = graphtest.Builder
)

var (
	batch  = graphtest.Free{Name: "batch", Size: 2}
	length = graphtest.Free{Name: "length", Size: 5}
)

// rewrite is a graph, and the operators that are left of it. Its results must stay as they were.
type rewrite struct {
	name  string
	build func(b *builder) string
	want  string
}

func optimized(t *testing.T, b *builder) (*graph.Graph, error) {
	t.Helper()
	memory := new(device.Region)
	t.Cleanup(memory.Free)
	g := b.Link(t)
	return g, b.Scope().Run(g, memory)
}

func rewrites(t *testing.T, cases []rewrite) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			b := graphtest.New(1)
			b.Output(c.build(b))
			g, err := optimized(t, b)
			require.NoError(t, err)
			assert.Equal(t, c.want, graphtest.Ops(g))
			graphtest.RequireClose(t, b.Want(t), graphtest.Interpret(t, g, b.Feeds), 1e-6)
		})
	}
}

// size returns one size of x as a vector, the way PyTorch's older exporter writes it.
func size(b *builder, x string, axis int64) string {
	return b.Op("Unsqueeze", b.Op("Gather", b.Op("Shape", x), b.Const(tensor.Scalar(axis))), b.Ints(0))
}

func concat(b *builder, parts ...string) string { return b.With("Concat", attrs{"axis": 0}, parts...) }

func TestFolding(t *testing.T) {
	rewrites(t, []rewrite{
		{"constants fold", func(b *builder) string {
			return b.Op("Add", b.Input(3), b.Op("Exp", b.With("Constant", attrs{"value": b.Random(3)})))
		}, "Add"},
		{"dead nodes go", func(b *builder) string {
			x := b.Input(3)
			b.Op("Exp", b.Op("Abs", x))
			return b.Op("Neg", x)
		}, "Neg"},
		{"identities go", func(b *builder) string {
			x := b.With("Cast", attrs{"to": 1}, b.Op("Identity", b.Input(batch, 3)))
			return b.Op("Pad", b.Op("Expand", x, b.Ints(1, 3)), b.Ints(0, 0, 0, 0))
		}, ""},
		{"a fixed size of a free shape folds", func(b *builder) string {
			return b.Op("Mul", size(b, b.Input(batch, 7), 1), b.Ints(2))
		}, ""},
		{"a target that repeats sizes becomes constant", func(b *builder) string {
			x := b.Input(batch, length, 6)
			return b.Op("Reshape", x, concat(b, size(b, x, 0), size(b, x, 1), b.Ints(2, 3)))
		}, "Reshape"},
		{"a target with one product becomes constant", func(b *builder) string {
			x := b.Input(batch, length, 6)
			return b.Op("Reshape", x, concat(b, b.Op("Mul", size(b, x, 0), size(b, x, 1)), b.Ints(6)))
		}, "Reshape"},

		{"not a target that swaps sizes", func(b *builder) string {
			x := b.Input(batch, length)
			return b.Op("Reshape", x, b.Op("Gather", b.Op("Shape", x), b.Ints(1, 0)))
		}, "Shape Gather Reshape"},
		{"not a target that would infer beside a size that may be 0", func(b *builder) string {
			x := b.Input(graphtest.Free{Name: "batch", Size: 0}, length, 6)
			return b.With("Reshape", attrs{"allowzero": 1}, x, b.Op("Mul", b.With("Shape", attrs{"end": 2}, x), b.Ints(1, 6)))
		}, "Shape Mul Reshape"},
		{"not a Pad that adds and takes as much", func(b *builder) string { return b.Op("Pad", b.Input(3), b.Ints(1, -1)) }, "Pad"},
		{"a change of shape that is undone goes", func(b *builder) string {
			return b.Op("Squeeze", b.Op("Unsqueeze", b.Input(batch, 1), b.Ints(0)), b.Ints(0))
		}, ""},
		{"not one that is undone on another axis", func(b *builder) string {
			return b.Op("Squeeze", b.Op("Unsqueeze", b.Input(batch, 1), b.Ints(0)), b.Ints(2))
		}, "Unsqueeze Squeeze"},
		{"not an Expand that the run has yet to check", func(b *builder) string {
			return b.Op("Expand", b.Input(5), b.Op("Shape", b.Input(length)))
		}, "Shape Expand"},
		{"not a cast that saturates", func(b *builder) string {
			return castAs(b, castAs(b, b.Input(9), tensor.Float8E5M2), tensor.Float8E5M2)
		}, "Cast Cast"},
		{"not a cast through integers", func(b *builder) string {
			return b.With("Cast", attrs{"to": 1}, b.With("Cast", attrs{"to": 6}, b.Input(9)))
		}, "Cast Cast"},
	})
}

func TestFoldingLeavesHugeConstantsToTheRun(t *testing.T) {
	b := graphtest.New(1)
	b.Output(b.Op("ConstantOfShape", b.Ints(1<<20, 1<<20)))
	g, err := optimized(t, b)
	require.NoError(t, err)
	assert.Equal(t, "ConstantOfShape", graphtest.Ops(g))
}

func TestFoldingCountsEveryConstantThatItMakes(t *testing.T) {
	b := graphtest.New(1)
	x := b.Op("ConstantOfShape", b.Ints(25<<20))
	for range 4 {
		x = b.Op("Slice", x, b.Ints(1), b.Ints(1<<30))
	}
	b.Output(x)
	g, err := optimized(t, b)
	require.NoError(t, err)
	assert.Equal(t, "Slice Slice Slice", graphtest.Ops(g))
}

func TestConvAbsorbs(t *testing.T) {
	conv := func(b *builder, bias string) string {
		return b.Op("Conv", b.Input(batch, 3, 4, 4), b.Weights(4, 3, 1, 1), bias)
	}
	batchNorm := func(b *builder, x string) string {
		return b.With("BatchNormalization", attrs{"epsilon": float32(0.1)}, x, b.Weights(4), b.Weights(4), b.Weights(4), b.Op("Abs", b.Weights(4)))
	}
	rewrites(t, []rewrite{
		{"BatchNormalization", func(b *builder) string { return batchNorm(b, conv(b, b.Weights(4))) }, "Conv"},
		{"BatchNormalization without a bias", func(b *builder) string { return batchNorm(b, conv(b, "")) }, "Conv"},
		{"a scalar addend", func(b *builder) string { return b.Op("Add", b.Number(2), conv(b, "")) }, "Conv"},

		{"not an addend along the width", func(b *builder) string { return b.Op("Add", conv(b, ""), b.Weights(4)) }, "Conv Add"},
		{"not a factor that raises the rank", func(b *builder) string { return b.Op("Mul", conv(b, ""), b.Weights(1, 1, 4, 1, 1)) }, "Conv Mul"},
		{"not a BatchNormalization by a mean that is an input", func(b *builder) string {
			y := b.Op("Conv", b.Input(1, 2, 3), b.Weights(2, 2, 1))
			return b.Op("BatchNormalization", y, b.Weights(2), b.Weights(2), b.Input(2), b.Const(tensor.Vector[float32](1, 2)))
		}, "Conv BatchNormalization"},
		{"not an infinite factor", func(b *builder) string { return b.Op("Mul", conv(b, ""), b.Number(float32(math.Inf(1)))) }, "Conv Mul"},
		{"not with a bias that is an input", func(b *builder) string { return batchNorm(b, conv(b, b.Input(4))) }, "Conv Mul Add"},
		{"not where its result is an output too", func(b *builder) string {
			y := conv(b, "")
			b.Output(y)
			return batchNorm(b, y)
		}, "Conv Mul Add"},
	})
}

func TestActivationsAreRecognized(t *testing.T) {
	gate := func(b *builder, x string, divisor float32) string {
		return b.Op("Add", b.Op("Erf", b.Op("Div", x, b.Number(divisor))), b.Number(1))
	}
	rewrites(t, []rewrite{
		{"Gelu halved last", func(b *builder) string {
			x := b.Input(batch, 9)
			return b.Op("Mul", b.Op("Mul", x, gate(b, x, math.Sqrt2)), b.Number(0.5))
		}, "Gelu"},
		{"Gelu halved first", func(b *builder) string {
			x := b.Input(9)
			return b.Op("Mul", gate(b, x, math.Sqrt2), b.Op("Mul", b.Number(0.5), x))
		}, "Gelu"},
		{"Gelu by tanh", func(b *builder) string {
			x := b.Input(9)
			inner := b.Op("Mul", b.Op("Add", x, b.Op("Mul", b.Op("Pow", x, b.Number(3)), b.Number(0.044715))), b.Number(0.7978845608))
			return b.Op("Mul", b.Op("Mul", x, b.Number(0.5)), b.Op("Add", b.Op("Tanh", inner), b.Number(1)))
		}, "Gelu"},
		{"Swish", func(b *builder) string { x := b.Input(9); return b.Op("Mul", b.Op("Sigmoid", x), x) }, "Swish"},
		{"Gelu whose gate is an output too", func(b *builder) string {
			x := b.Input(9)
			g := gate(b, x, math.Sqrt2)
			b.Output(g)
			return b.Op("Mul", b.Op("Mul", x, g), b.Number(0.5))
		}, "Div Erf Add Gelu"},

		{"not with another divisor", func(b *builder) string {
			x := b.Input(9)
			return b.Op("Mul", b.Op("Mul", x, gate(b, x, 1.414)), b.Number(0.5))
		}, "Div Erf Add Mul Mul"},
		{"not with the gate of another value", func(b *builder) string {
			return b.Op("Mul", b.Op("Mul", b.Input(9), gate(b, b.Input(9), math.Sqrt2)), b.Number(0.5))
		}, "Div Erf Add Mul Mul"},
		{"not with a half that raises the rank", func(b *builder) string {
			x := b.Input(9)
			return b.Op("Mul", b.Op("Mul", x, gate(b, x, math.Sqrt2)), b.Const(tensor.Of(tensor.Shape{1, 1}, []float32{0.5})))
		}, "Div Erf Add Mul Mul"},
	})
}

func TestNormalizationsAreRecognized(t *testing.T) {
	root := func(b *builder, x string, a attrs, axes ...int64) string {
		return b.Op("Sqrt", b.Op("Add", b.With("ReduceMean", a, b.Op("Pow", x, b.Number(2)), b.Ints(axes...)), b.Number(0.01)))
	}
	layerNorm := func(b *builder, a attrs, meanAxis, varianceAxis int64) string {
		x := b.Input(6, 6)
		centered := b.Op("Sub", x, b.With("ReduceMean", a, x, b.Ints(meanAxis)))
		return b.Op("Div", centered, root(b, centered, a, varianceAxis))
	}
	const asWritten = "ReduceMean Sub Pow ReduceMean Add Sqrt Div"
	rewrites(t, []rewrite{
		{"LayerNorm with a scale and a bias", func(b *builder) string {
			return b.Op("Add", b.Op("Mul", layerNorm(b, nil, -1, 1), b.Weights(6)), b.Weights(6))
		}, "LayerNormalization"},
		{"RMSNorm by a reciprocal", func(b *builder) string {
			x := b.Input(batch, 3, 6)
			return b.Op("Mul", b.Weights(3, 6), b.Op("Mul", x, b.Op("Reciprocal", root(b, x, nil, 1, 2))))
		}, "RMSNormalization"},

		{"not a factor after the bias", func(b *builder) string {
			return b.Op("Mul", b.Op("Add", layerNorm(b, nil, 1, 1), b.Weights(6)), b.Weights(6))
		}, "LayerNormalization Mul"},
		{"not a factor for each row", func(b *builder) string { return b.Op("Mul", layerNorm(b, nil, 1, 1), b.Weights(6, 1)) }, "LayerNormalization Mul"},
		{"not a mean over another axis", func(b *builder) string { return layerNorm(b, nil, 0, 1) }, "ReduceMean Sub RMSNormalization"},
		{"not over the first axis", func(b *builder) string { return layerNorm(b, nil, 0, 0) }, asWritten},
		{"not without keepdims", func(b *builder) string { return layerNorm(b, attrs{"keepdims": 0}, 1, 1) }, asWritten},
	})
}

func TestGatedActivationsAreRecognized(t *testing.T) {
	gated := func(gate func(b *builder, x string) string) func(b *builder) string {
		return func(b *builder) string {
			x := b.Input(batch, 40)
			return b.Op("Mul", x, gate(b, x))
		}
	}
	ramp := func(b *builder, x string, top float32) string {
		return b.Op("Clip", b.Op("Add", x, b.Number(3)), b.Number(0), b.Number(top))
	}
	rewrites(t, []rewrite{
		{"HardSwish", gated(func(b *builder, x string) string { return b.With("HardSigmoid", attrs{"alpha": float32(1.0 / 6)}, x) }), "HardSwish"},
		{"HardSwish by its ramp", gated(func(b *builder, x string) string { return b.Op("Div", ramp(b, x, 6), b.Number(6)) }), "HardSwish"},
		{"HardSwish that divides last", func(b *builder) string {
			return b.Op("Div", gated(func(b *builder, x string) string { return ramp(b, x, 6) })(b), b.Number(6))
		}, "HardSwish"},
		{"Mish", gated(func(b *builder, x string) string { return b.Op("Tanh", b.Op("Softplus", x)) }), "Mish"},
		{"not another slope", gated(func(b *builder, x string) string { return b.Op("HardSigmoid", x) }), "HardSigmoid Mul"},
		{"not another top", gated(func(b *builder, x string) string { return b.Op("Div", ramp(b, x, 4), b.Number(6)) }), "Add Clip Div Mul"},
	})
}

func TestFactorsGoIntoMatMul(t *testing.T) {
	product := func(b *builder) string { return b.Op("MatMul", b.Input(batch, 3), b.Weights(3, 2)) }
	rewrites(t, []rewrite{
		{"for each column", func(b *builder) string { return b.Op("Mul", b.Weights(2), product(b)) }, "MatMul"},
		{"past a bias", func(b *builder) string { return b.Op("Mul", b.Op("Add", product(b), b.Weights(2)), b.Weights(2)) }, "MatMul Add"},
		{"not past a residual", func(b *builder) string { return b.Op("Mul", b.Op("Add", product(b), b.Input(2)), b.Weights(2)) }, "MatMul Add Mul"},
		{"not for each row", func(b *builder) string { return b.Op("Mul", product(b), b.Weights(2, 1)) }, "MatMul Mul"},
		{"not infinite ones", func(b *builder) string {
			return b.Op("Mul", product(b), b.Const(tensor.Vector(1, float32(math.Inf(1)))))
		}, "MatMul Mul"},
		{"not where others read the product", func(b *builder) string {
			y := product(b)
			return b.Op("Sub", b.Op("Mul", y, b.Weights(2)), y)
		}, "MatMul Mul Sub"},
	})
}

func TestASliceOfEverythingGoes(t *testing.T) {
	slice := func(start, end, step int64) func(b *builder) string {
		return func(b *builder) string {
			return b.Op("Neg", b.Op("Slice", b.Input(length), b.Ints(start), b.Ints(end), b.Ints(0), b.Ints(step)))
		}
	}
	rewrites(t, []rewrite{
		{"at any size", slice(0, math.MaxInt64, 1), "Neg"},
		{"not up to a bound", slice(0, 9, 1), "Slice Neg"},
		{"not backwards", slice(-1, math.MinInt64, -1), "Slice Neg"},
	})
}
