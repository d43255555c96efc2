package optimize_test

import (
	"math"
	"testing"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

const (
	dq = "DequantizeLinear"
	q  = "QuantizeLinear"
)

// randomCodes returns integers from all the range of a type.
func randomCodes(b *builder, t tensor.Type, shape ...int) *tensor.Tensor {
	lowest, highest := ops.CodeRange(t)
	elements := make([]float64, tensor.Shape(shape).Count())
	for i := range elements {
		elements[i] = lowest + float64(b.Rand.IntN(int(highest-lowest)+1))
	}
	return tensor.Narrow(t, shape, elements)
}

// scaled adds a QuantizeLinear or a DequantizeLinear of int8, with constants of its own.
func scaled(b *builder, op graph.Op, x string, scale float32, zero int8) string {
	return b.Op(op, x, b.Number(scale), fixed(b, zero))
}

// activations returns what an input of int8 stands for.
func activations(b *builder, scale float32, shape ...int) string {
	return scaled(b, dq, b.Feed(randomCodes(b, tensor.Int8, shape...)), scale, 3)
}

func TestRequantizationGoes(t *testing.T) {
	between := func(before, after float32, zero int8) func(b *builder) string {
		return func(b *builder) string { return scaled(b, q, activations(b, before, 999), after, zero) }
	}
	perAxis := func(axis int) func(b *builder) string {
		return func(b *builder) string {
			scale := b.Weights(4)
			return b.With(q, attrs{"axis": axis}, b.Op(dq, b.Feed(randomCodes(b, tensor.Uint8, 4, 4)), scale), scale)
		}
	}
	ofType := func(codes, scale tensor.Type) func(b *builder) string {
		return func(b *builder) string {
			s := b.Const(tensor.Narrow(scale, nil, []float64{0.3}))
			return b.With(q, attrs{"output_dtype": int(codes)}, b.Op(dq, b.Feed(randomCodes(b, codes, 999)), s), s)
		}
	}
	pooled := func(scale float32) func(b *builder) string {
		return func(b *builder) string {
			pool := b.With("MaxPool", attrs{"kernel_shape": []int{2}, "pads": []int{2, 0}}, activations(b, scale, 1, 2, 9))
			return scaled(b, q, pool, scale, 3)
		}
	}
	const both = "DequantizeLinear QuantizeLinear"
	rewrites(t, []rewrite{
		{"with the same parameters", between(0.1, 0.1, 3), ""},
		{"with a negative scale", between(-0.1, -0.1, 3), ""},
		{"per axis", perAxis(-1), ""},
		{"of 16 bits", ofType(tensor.Uint16, tensor.Float32), ""},
		{"around a MaxPool, even where a window is all padding", pooled(0.1), "MaxPool"},
		{"where the floats are an output too", func(b *builder) string {
			x := activations(b, 0.1, 9)
			b.Output(x)
			return scaled(b, q, x, 0.1, 3)
		}, dq},

		{"not with another scale", between(0.1, 0.11, 3), both},
		{"not with another zero point", between(0.1, 0.1, 4), both},
		{"not with a scale of 0", between(0, 0, 3), both},
		{"not with a scale that overflows", between(1e37, 1e37, 3), both},
		{"not along another axis", perAxis(0), both},
		{"not of 32 bits", ofType(tensor.Int32, tensor.Float32), both},
		{"not through bfloat16", ofType(tensor.Uint8, tensor.BFloat16), both},
		{"not to another type", func(b *builder) string {
			return b.Op(q, b.Op(dq, b.Feed(randomCodes(b, tensor.Int8, 9)), b.Number(1)), b.Number(1))
		}, both},
		{"not around a MaxPool with a negative scale", pooled(-0.1), "DequantizeLinear MaxPool QuantizeLinear"},
	})
}

func TestCodesAreMoved(t *testing.T) {
	byBlocks := func(b *builder, block int, scale ...int) string {
		return b.With(dq, attrs{"axis": -1, "block_size": block}, b.Feed(randomCodes(b, tensor.Int8, 4, 2, 4)), b.Weights(scale...))
	}
	rewrites(t, []rewrite{
		{"through a chain", func(b *builder) string {
			return scaled(b, q, b.Op("Flatten", b.Op("Gather", b.Transpose(activations(b, 0.1, 2, 3, 4), 2, 0, 1), b.Ints(3, 0))), 0.1, 3)
		}, "Transpose Gather Flatten"},
		{"even if there are none", func(b *builder) string { return b.Op("Flatten", activations(b, 0.1, 0, 2, 2)) }, "Flatten DequantizeLinear"},
		{"into each part of a Split", func(b *builder) string {
			parts := b.Node("Split", attrs{"num_outputs": 2}, 2, activations(b, 0.1, 6))
			return b.Op("Sub", parts...)
		}, "Split DequantizeLinear DequantizeLinear Sub"},
		{"by a Concat", func(b *builder) string { return concat(b, activations(b, 0.1, 2), activations(b, 0.1, 3)) }, "Concat DequantizeLinear"},
		{"by a Transpose, per axis", func(b *builder) string { return b.Transpose(byBlocks(b, 0, 4), 1, 2, 0) }, "Transpose DequantizeLinear"},
		{"by a Transpose, in blocks", func(b *builder) string { return b.Transpose(byBlocks(b, 2, 4, 2, 2), 1, 2, 0) }, "Transpose DequantizeLinear"},

		{"not by a Concat of two scales", func(b *builder) string {
			return concat(b, activations(b, 0.1, 2), activations(b, 0.2, 3))
		}, "DequantizeLinear DequantizeLinear Concat"},
		{"not by a Concat with floats", func(b *builder) string { return concat(b, activations(b, 0.1, 2), b.Input(3)) }, "DequantizeLinear Concat"},
		{"not by a Reshape, per axis", func(b *builder) string { return b.Op("Reshape", byBlocks(b, 0, 4), b.Ints(2, 4, 4)) }, "DequantizeLinear Reshape"},
		{"not by a Pad, whose 0 is no code", func(b *builder) string { return b.Op("Pad", activations(b, 0.1, 2), b.Ints(1, 1)) }, "DequantizeLinear Pad"},
	})
}

func TestImpliedClipsGo(t *testing.T) {
	wide := func(b *builder) string {
		return b.Feed(tensor.Vector(-9, -0.02, 0, 0.02, 3, 5.98, 6, 9, float32(math.NaN()), float32(math.Inf(-1))))
	}
	relu := func(scale float32, zero int8) func(b *builder) string {
		return func(b *builder) string { return scaled(b, q, b.Op("Relu", wide(b)), scale, zero) }
	}
	upTo := func(high float32) func(b *builder) string {
		return func(b *builder) string {
			return scaled(b, q, b.Op("Clip", wide(b), b.Number(0), b.Number(high)), 6.0/255, math.MinInt8)
		}
	}
	rewrites(t, []rewrite{
		{"a Relu", relu(0.01, math.MinInt8), q},
		{"a Clip to the range of the codes", upTo(6), q},
		{"a Relu that is an output too", func(b *builder) string {
			y := b.Op("Relu", wide(b))
			b.Output(y)
			return b.Op(q, y, b.Number(0.1))
		}, "Relu QuantizeLinear"},

		{"not above the lowest code", relu(0.01, math.MinInt8+1), "Relu QuantizeLinear"},
		{"not with a negative scale", relu(-0.01, math.MinInt8), "Relu QuantizeLinear"},
		{"not with a scale of 0", relu(0, math.MinInt8), "Relu QuantizeLinear"},
		{"not below the highest code", upTo(5.98), "Clip QuantizeLinear"},
		{"not with a bound that is an input", func(b *builder) string {
			return b.Op(q, b.Op("Clip", wide(b), feed[float32](b, 1)), b.Number(0.1))
		}, "Clip QuantizeLinear"},
		{"not to float8", func(b *builder) string {
			return b.With(q, attrs{"output_dtype": int(tensor.Float8E5M2)}, b.Op("Relu", wide(b)), b.Number(1))
		}, "Relu QuantizeLinear"},
	})
}
