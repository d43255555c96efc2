package optimize_test

import (
	"math"
	"slices"
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

// stored returns what constants stand for, given the shape of their random scales and zero points.
func stored(b *builder, t tensor.Type, a attrs, shape, parameters []int) string {
	return b.With(dq, a, b.Const(randomCodes(b, t, shape...)), b.Weights(parameters...), b.Const(randomCodes(b, t, parameters...)))
}

// perLine returns 8-bit weights with a scale for each place along an axis.
func perLine(b *builder, axis int, shape ...int) string {
	return stored(b, tensor.Uint8, attrs{"axis": axis}, shape, shape[axis:axis+1])
}

// biased returns weights of two filters, and an int32 bias whose scales are theirs times a factor.
func biased(b *builder, factor float32, codes [2]int32, shape ...int) (weights, bias string) {
	first, scales := attrs{"axis": 0}, []float32{0.3, -0.7}
	return b.With(dq, first, b.Const(randomCodes(b, tensor.Int8, shape...)), b.Const(tensor.Vector(scales...))),
		b.With(dq, first, b.Const(tensor.Vector(codes[:]...)), b.Const(tensor.Vector(scales[0]*factor, scales[1]*factor)))
}

func TestMatrixProductsBecomeInteger(t *testing.T) {
	const chain, nBits = "MatMulInteger Cast Mul", "DequantizeLinear com.microsoft.MatMulNBits"
	times := func(scale float32, shape ...int) func(b *builder) string {
		return func(b *builder) string { return b.Op("MatMul", activations(b, scale, shape...), perLine(b, 1, 4, 4)) }
	}
	gemm := func(a attrs, factor float32, bias int32) func(b *builder) string {
		return func(b *builder) string {
			w, c := biased(b, factor, [2]int32{bias, -900}, 2, 4)
			return b.With("Gemm", a.With("transB", 1), activations(b, 0.1, 4, 4), w, c)
		}
	}
	extremes := func(depth int) func(b *builder) string {
		return func(b *builder) string {
			lowest := tensor.Of(tensor.Shape{depth, 1}, slices.Repeat([]int8{math.MinInt8}, depth))
			x := scaled(b, dq, b.Feed(lowest.Reshaped(tensor.Shape{depth})), 1, math.MaxInt8)
			return b.Op("MatMul", x, scaled(b, dq, b.Const(lowest), 1, math.MaxInt8))
		}
	}
	rewrites(t, []rewrite{
		{"of a batch", times(0.1, 2, 3, 4), chain},
		{"of a vector", times(0.1, 4), chain},
		{"of no rows", times(0.1, 0, 4), chain},
		{"with a negative scale", times(-0.1, 3, 4), chain},
		{"with a scale of 0", times(0, 3, 4), chain},
		{"with transposed weights", func(b *builder) string {
			return b.Op("MatMul", activations(b, 0.1, 3, 4), b.Transpose(perLine(b, 0, 4, 4), 1, 0))
		}, chain},
		{"with the weights on the left", func(b *builder) string { return b.Op("MatMul", perLine(b, 0, 4, 4), activations(b, 0.1, 2, 4, 4)) }, chain},
		{"with a scale that the run finds", func(b *builder) string {
			return b.Op("MatMul", b.Op(dq, b.Node("DynamicQuantizeLinear", nil, 3, b.Input(batch, 4))...), perLine(b, 1, 4, 4))
		}, "DynamicQuantizeLinear MatMulInteger Cast Mul Mul"},
		{"where the operands are outputs too", func(b *builder) string {
			x, w := activations(b, 0.1, 3, 4), perLine(b, 1, 4, 4)
			b.Output(x, b.Op("Add", w, b.Input(4)))
			return b.Op("MatMul", x, w)
		}, "DequantizeLinear Add " + chain},
		{"with the longest sum that cannot overflow", extremes(33025), chain},
		{"Gemm with an int32 bias", gemm(nil, 0.1, 700), "MatMulInteger Add Cast Mul"},
		{"Gemm with a bias of another scale", gemm(nil, 0.1001, 700), chain + " Add"},
		{"Gemm with a bias that would overflow", gemm(nil, 0.1, math.MaxInt32), chain + " Add"},
		{"Gemm with factors", gemm(attrs{"transA": 1, "alpha": float32(2), "beta": float32(3)}, 0.1, 700), "Transpose " + chain + " Mul Add"},
		{"Gemm that hides its bias", gemm(attrs{"beta": float32(0)}, float32(math.NaN()), 700), chain},

		{"not with a sum that may overflow", extremes(33026), nBits},
		{"not with an infinite scale", times(float32(math.Inf(1)), 3, 4), nBits},
		{"not with scales along the depth of the input", func(b *builder) string {
			return b.Op("MatMul", b.Op(dq, b.Feed(randomCodes(b, tensor.Int8, 4, 4)), b.Weights(4)), perLine(b, 1, 4, 4))
		}, nBits},
		{"not with scales along the depth of the weights", func(b *builder) string {
			return b.Op("MatMul", activations(b, 0.1, 4, 4), perLine(b, 0, 4, 4))
		}, "DequantizeLinear MatMul"},
		{"not of two inputs", func(b *builder) string {
			return b.Op("MatMul", activations(b, 0.1, 4, 4), activations(b, 0.1, 4, 4))
		}, "DequantizeLinear DequantizeLinear MatMul"},
	})
}

func TestConvolutionsBecomeInteger(t *testing.T) {
	const chain = "ConvInteger Cast Mul"
	padded := attrs{"pads": []int{1, 0, 2, 1}}
	image := func(b *builder) string { return activations(b, 0.1, 2, 2, 3, 2) }
	withBias := func(factor float32) func(b *builder) string {
		return func(b *builder) string {
			w, bias := biased(b, factor, [2]int32{5000, -900}, 2, 2, 2, 2)
			return b.With("Conv", padded, image(b), w, bias)
		}
	}
	rewrites(t, []rewrite{
		{"with a scale for each filter", func(b *builder) string { return b.With("Conv", padded, image(b), perLine(b, 0, 2, 2, 2, 2)) }, chain},
		{"with one scale, in groups", func(b *builder) string {
			return b.With("Conv", attrs{"group": 2}, image(b), stored(b, tensor.Int8, nil, []int{4, 1, 2, 2}, []int{1}))
		}, chain},
		{"of no filters", func(b *builder) string { return b.Op("Conv", image(b), perLine(b, 0, 0, 2, 1, 1)) }, chain},
		{"with an int32 bias", withBias(0.1), "ConvInteger Add Cast Mul"},
		{"with a bias of another scale", withBias(0.2), chain + " Add"},
		{"with a float bias", func(b *builder) string { return b.Op("Conv", image(b), perLine(b, 0, 2, 2, 1, 1), b.Weights(2)) }, chain + " Add"},

		{"not with a scale for each channel of the weights", func(b *builder) string { return b.Op("Conv", image(b), perLine(b, 1, 2, 2, 1, 1)) }, "DequantizeLinear Conv"},
		{"not with a scale for each channel of the input", func(b *builder) string {
			return b.Op("Conv", b.Op(dq, b.Feed(randomCodes(b, tensor.Int8, 1, 2, 2)), b.Weights(2)), perLine(b, 0, 2, 2, 1))
		}, "DequantizeLinear Conv"},
		{"not with a sum that may overflow", func(b *builder) string {
			return b.Op("Conv", activations(b, 0.1, 1, 200, 200), perLine(b, 0, 2, 200, 200))
		}, "DequantizeLinear Conv"},
		{"not of floats, whose weights fold", func(b *builder) string {
			w, bias := biased(b, 1, [2]int32{1, 2}, 2, 2, 1)
			return b.Op("Conv", b.Input(1, 2, 3), w, bias)
		}, "Conv"},
	})
}
