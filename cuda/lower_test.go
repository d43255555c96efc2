package cuda

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/internal/graphtest"
)

func TestLoweringMakesOnlyWhatTheGPUCanBuild(t *testing.T) {
	conv := func(b *builder, x string, from, to int) string { return b.Op("Conv", x, b.Weights(to, from, 1, 1)) }
	for _, c := range []struct {
		name  string
		build func(b *builder) string
		want  string
	}{
		{"a residual block stays channels-last to its mean", func(b *builder) string {
			x := b.With("MaxPool", attrs{"kernel_shape": []int{2, 2}}, conv(b, b.Input(1, 3, 6, 6), 3, 8))
			y := b.Op("Relu", b.Op("Add", conv(b, x, 8, 8), x))
			return b.With("ReduceMean", attrs{"keepdims": 0}, y, b.Ints(2, 3))
		}, "Transpose cuda.Conv cuda.MaxPool cuda.Conv cuda.GlobalAveragePool Reshape"},
		{"a convolution takes in a Pad", func(b *builder) string {
			return b.Op("Conv", b.Op("Pad", b.Input(1, 2, 5, 5), b.Ints(0, 0, 1, 0, 0, 0, 2, 1)), b.Weights(4, 2, 3, 3))
		}, "Transpose cuda.Conv Transpose"},
		{"channels with a few filters each are repeated", func(b *builder) string {
			return b.With("Conv", attrs{"group": 4}, b.Input(1, 4, 5, 5), b.Weights(8, 1, 3, 3))
		}, "Transpose Gather cuda.Depthwise Transpose"},
		{"a Gemm takes a multiple of its addend", func(b *builder) string {
			return b.With("Gemm", attrs{"beta": float32(2)}, b.Input(3, 5), b.Weights(5, 4), b.Input(4))
		}, "Mul cuda.MatMul"},
		{"a Gemm checks an addend whose size only the run can tell", func(b *builder) string {
			return b.Op("Gemm", b.Input(graphtest.Free{Name: "rows", Size: 3}, 5), b.Weights(5, 4), b.Input(graphtest.Free{Name: "some", Size: 1}, 4))
		}, "cuda.MatMul Shape Expand Reshape Add"},
		{"a square is a product", func(b *builder) string { return b.Op("Pow", b.Input(7), b.Number(2)) }, "Mul"},
		{"attention reads and writes through its heads", func(b *builder) string {
			heads := func() string { return b.Transpose(b.Input(1, 5, 2, 8), 0, 2, 1, 3) }
			return b.Transpose(b.With(ops.OpAttention, attrs{"scale": float32(1)}, heads(), heads(), heads()), 0, 2, 1, 3)
		}, "cuda.Attention"},
	} {
		t.Run(c.name, func(t *testing.T) { assert.Equal(t, c.want, agree(t, c.build)) })
	}
}

func TestAGemmRefusesAnAddendThatIsLargerThanItsProduct(t *testing.T) {
	err := fails(t, func(b *builder) string {
		return b.Op("Gemm", b.Input(graphtest.Free{Name: "rows", Size: 1}, 5), b.Weights(5, 4), b.Input(graphtest.Free{Name: "some", Size: 3}, 4))
	})
	assert.ErrorContains(t, err, "(Gemm): cannot reshape [3, 4] to [1, 4]")
}
func TestSizesThatLoweringAsksForAreWorkedOutOnTheHost(t *testing.T) {
	agree(t, func(b *builder) string {
		x := b.Input(graphtest.Free{Name: "n", Size: 2}, 3, graphtest.Free{Name: "h", Size: 5}, graphtest.Free{Name: "w", Size: 6})
		y := b.Op("Conv", x, b.Weights(8, 3, 1, 1))
		return b.Transpose(b.Op("Unsqueeze", y, b.Ints(2)), 0, 2, 3, 4, 1)
	})
}
