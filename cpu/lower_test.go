package cpu_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

func TestNearMissesOfLoweringAreLeft(t *testing.T) {
	doubles := func(b *builder, shape ...int) string {
		return b.Feed(tensor.Narrow(tensor.Float64, shape, tensor.Widen[float64](b.Random(shape...))))
	}
	attend := func(b *builder, q string) string {
		return b.With(ops.OpAttention, attrs{"scale": float32(1)}, q, b.Input(2, 2, 2, 2), b.Input(2, 2, 2, 2))
	}
	lowers(t, []lowering{
		{"a square", func(b *builder) string { return b.Op("Pow", b.Input(3), b.Number(2)) }, "Mul"},
		{"not a fractional power", func(b *builder) string { return b.Op("Pow", b.Input(3), b.Number(2.5)) }, "Pow"},
		{"not a square that raises the rank", func(b *builder) string {
			return b.Op("Pow", b.Input(3), b.Const(tensor.Of(tensor.Shape{1, 1}, []float32{2})))
		}, "Pow"},
		{"not a product of float64", func(b *builder) string { return b.Op("MatMul", doubles(b, 2, 3), doubles(b, 3, 2)) }, "MatMul"},
		{"not a convolution of float64", func(b *builder) string { return b.Op("Conv", doubles(b, 1, 2, 3), doubles(b, 2, 2, 1)) }, "Conv"},
		{"not a MaxPool that gives its indices", func(b *builder) string {
			return b.Node("MaxPool", attrs{"kernel_shape": []int{2}}, 2, b.Input(1, 2, 4))[1]
		}, "MaxPool"},
		{"not a Clip whose bound only a run tells", func(b *builder) string {
			return b.Op("Clip", b.Op("MatMul", b.Input(2, 3), b.Weights(3, 2)), b.Input())
		}, "cpu.MatMul Clip"},
		{"not a Clip whose bounds cross", func(b *builder) string {
			return b.Op("Clip", b.Op("MatMul", b.Input(2, 3), b.Weights(3, 2)), b.Number(1), b.Number(-1))
		}, "cpu.MatMul Clip"},
		{"not Transposes that move the rows of attention", func(b *builder) string {
			return b.Transpose(attend(b, b.Transpose(b.Input(2, 2, 2, 2), 0, 1, 3, 2)), 0, 3, 2, 1)
		}, "Transpose cpu.Attention Transpose"},
		{"not a Transpose of attention that is an output too", func(b *builder) string {
			y := attend(b, b.Input(2, 2, 2, 2))
			b.Output(y)
			return b.Transpose(y, 0, 2, 1, 3)
		}, "cpu.Attention Transpose"},
	})
}
