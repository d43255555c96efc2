package ops_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func TestMatMul(t *testing.T) {
	check(t, []example{
		{name: "matrices", op: "MatMul", in: tensors{ramp(2, 3), ramp(3, 2)}, want: tensors{f32(shape{2, 2}, 10, 13, 28, 40)}},
		{name: "two vectors give a scalar", op: "MatMul", in: tensors{ramp(6), ramp(6)}, want: tensors{f32(shape{}, 55)}},
		{name: "a vector on the left is a row", op: "MatMul", in: tensors{ramp(2), ramp(2, 2, 2)}, want: tensors{f32(shape{2, 2}, 2, 3, 6, 7)}},
		{name: "a vector on the right is a column", op: "MatMul", in: tensors{ramp(2, 1, 3), ramp(3)}, want: tensors{f32(shape{2, 1}, 5, 14)}},
		{name: "batches broadcast both ways", op: "MatMul", in: tensors{ramp(2, 1, 1, 2), ramp(3, 2, 1)}, want: tensors{f32(shape{2, 3, 1, 1}, 1, 3, 5, 3, 13, 23)}},
		{name: "rows run past one chunk", op: "MatMul", in: tensors{f32(shape{2, 2}, 1, 0, 0, 1), ramp(2, 9000)}, want: tensors{ramp(2, 9000)}},
		{name: "a depth of 0 gives zeros", op: "MatMul", in: tensors{ramp(2, 0), ramp(0, 300)}, want: tensors{tensor.Of(shape{2, 300}, make([]float32, 600))}},
		{name: "an empty batch is empty", op: "MatMul", in: tensors{ramp(0, 2, 3), ramp(3, 4)}, want: tensors{ramp(0, 2, 4)}},
		{name: "small terms survive large ones", op: "MatMul", in: tensors{f32(shape{3}, 1e8, 1, -1e8), f32(shape{3}, 1, 1, 1)}, want: tensors{f32(shape{}, 1)}},
		{name: "float64", op: "MatMul", in: tensors{tensor.Vector(1e100, 2e100), tensor.Vector(3.0, 4)}, want: tensors{tensor.Scalar(11e100)}},
		{name: "int32 keeps its sign", op: "MatMul", in: tensors{tensor.Vector[int32](-2, 3), tensor.Vector[int32](5, -7)}, want: tensors{tensor.Scalar[int32](-31)}},
		{name: "int64 is exact", op: "MatMul", in: tensors{list(math.MaxInt64, 1), list(1, -1)}, want: tensors{i64(shape{}, math.MaxInt64-1)}},

		{name: "depths must agree", op: "MatMul", in: tensors{ramp(1, 7, 384), ramp(512, 384)}, err: "cannot multiply [1, 7, 384] by [512, 384]"},
		{name: "a depth of 1 does not broadcast", op: "MatMul", in: tensors{ramp(2, 1), ramp(3, 2)}, err: "cannot multiply [2, 1] by [3, 2]"},
		{name: "batches must broadcast", op: "MatMul", in: tensors{ramp(2, 1, 1), ramp(3, 1, 1)}, err: "cannot multiply [2, 1, 1] by [3, 1, 1]"},
		{name: "a scalar is refused", op: "MatMul", in: tensors{ramp(), ramp(1)}, err: "cannot multiply [] by [1]"},
	})
}

func TestGemm(t *testing.T) {
	check(t, []example{
		{name: "C is optional", op: "Gemm", in: tensors{ramp(2, 3), ramp(3, 2)}, want: tensors{f32(shape{2, 2}, 10, 13, 28, 40)}},
		{name: "transA", op: "Gemm", attrs: attrs{"transA": int64(1)}, in: tensors{ramp(3, 2), ramp(3, 1)}, want: tensors{f32(shape{2, 1}, 10, 13)}},
		{name: "transB", op: "Gemm", attrs: attrs{"transB": int64(1)}, in: tensors{ramp(1, 3), ramp(6, 3)}, want: tensors{f32(shape{1, 6}, 5, 14, 23, 32, 41, 50)}},
		{
			name: "alpha and beta scale a product and a column", op: "Gemm", attrs: attrs{"alpha": float32(2), "beta": float32(0.5)},
			in: tensors{ramp(2, 3), ramp(3, 2), f32(shape{2, 1}, 2, 4)}, want: tensors{f32(shape{2, 2}, 21, 27, 58, 82)},
		},
		{name: "a beta of 0 leaves C unread", op: "Gemm", attrs: attrs{"beta": float32(0)}, in: tensors{ramp(1, 2), ramp(2, 1), f32(shape{}, nan)}, want: tensors{f32(shape{1, 1}, 1)}},
		{name: "a depth of 0 leaves C", op: "Gemm", in: tensors{ramp(1, 0), ramp(0, 300), ramp(300)}, want: tensors{ramp(1, 300)}},
		{name: "keeps every bit of an int64", op: "Gemm", attrs: attrs{"alpha": float32(-2)}, in: tensors{i64(shape{1, 1}, 1<<60+1), i64(shape{1, 1}, 1), list(1)}, want: tensors{i64(shape{1, 1}, -1<<61-1)}},
		{name: "scales integers only by whole numbers", op: "Gemm", attrs: attrs{"alpha": float32(0.5)}, in: tensors{i64(shape{1, 1}, 1), i64(shape{1, 1}, 1)}, err: "expected whole numbers for int64"},
		{name: "opset 6 broadcasts on request", op: "Gemm", version: 6, attrs: attrs{"broadcast": int64(1)}, in: tensors{ramp(2, 1), ramp(1, 2), ramp(2)}, want: tensors{f32(shape{2, 2}, 0, 1, 0, 2)}},

		{name: "depths must agree", op: "Gemm", attrs: attrs{"transB": int64(1)}, in: tensors{ramp(2, 3), ramp(3, 4)}, err: "cannot multiply [2, 3] by [4, 3] (once transposed)"},
		{name: "operands are matrices", op: "Gemm", in: tensors{ramp(1, 2, 3), ramp(3, 4)}, err: "A and B have ranks 3 and 2, expected 2"},
		{name: "C must not widen the result", op: "Gemm", in: tensors{ramp(1, 3), ramp(3, 4), ramp(2, 4)}, err: "cannot broadcast C of shape [2, 4] to [1, 4]"},
	})
}

func TestProductsKeepSymbolicSizes(t *testing.T) {
	assert.Equal(t, "[batch, length, 512]", infer(t, "MatMul", nil, symbolic("batch", "length", 384), symbolic(384, 512)).Shape.String())
	assert.Equal(t, "[?, 10]", infer(t, "Gemm", attrs{"transB": int64(1)}, graph.Fact{Type: tensor.Float32}, symbolic(10, 64)).Shape.String())
}
