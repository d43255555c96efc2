package cpu_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/cpu"
	"github.com/plait-runtime/plait/internal/graphtest"
)

func TestMatMulAcrossTileEdges(t *testing.T) {
	for _, rows := range []int{1, 2, 3, 4, 5, 6, 7, 13, 200} {
		for _, depth := range []int{0, 1, 3, 4, 9, 67} {
			for _, cols := range []int{1, 7, 8, 9, 16, 17, 49} {
				t.Run(fmt.Sprint(rows, "x", depth, "x", cols), func(t *testing.T) {
					agree(t, func(b *builder) string {
						y := b.Op("MatMul", b.Input(rows, depth), constOrInput(b, (rows+cols)%2 == 0, depth, cols))
						return b.Op("Relu", b.Op("Add", b.Op("Add", y, b.Weights(cols)), b.Op("Neg", b.Input(rows, cols))))
					})
				})
			}
		}
	}
}

func TestMatMulBroadcasts(t *testing.T) {
	for _, c := range [][2][]int{
		{{5}, {5}}, {{5}, {5, 3}}, {{4, 5}, {5}}, {{5}, {2, 5, 3}}, {{2, 4, 5}, {5}},
		{{2, 3, 4, 5}, {5, 19}}, {{4, 5}, {2, 3, 5, 6}}, {{2, 1, 4, 5}, {3, 5, 6}}, {{2, 3, 1, 5}, {2, 1, 5, 6}},
		{{2, 3, 1, 5}, {2, 3, 5, 1}}, {{0, 4, 5}, {5, 6}}, {{300, 2, 2}, {300, 2, 2}}, {{40, 700}, {700, 130}},
	} {
		for _, constant := range []bool{false, true} {
			t.Run(fmt.Sprint(c, constant), func(t *testing.T) {
				agree(t, func(b *builder) string {
					return b.Op("Sigmoid", b.Op("MatMul", b.Feed(b.Random(c[0]...)), constOrInput(b, constant, c[1]...)))
				})
			})
		}
	}
}

func TestGemm(t *testing.T) {
	for flags := range 8 {
		for _, addend := range [][]int{{}, {19}, {7, 1}, {1, 19}, {7, 19}} {
			t.Run(fmt.Sprint(flags, addend), func(t *testing.T) {
				agree(t, func(b *builder) string {
					transA, transB := flags&1, flags>>1&1
					left, right := [][]int{{7, 21}, {21, 7}}[transA], [][]int{{21, 19}, {19, 21}}[transB]
					return b.With("Gemm", attrs{"transA": transA, "transB": transB, "alpha": float32(0.5), "beta": float32(-2)},
						b.Feed(b.Random(left...)), constOrInput(b, flags&4 != 0, right...), b.Weights(addend...))
				})
			})
		}
	}
}

func TestGemmChecksAnAddendThatMayNotFit(t *testing.T) {
	b := graphtest.New(1)
	b.Output(b.Op("Gemm", b.Input(graphtest.Free{Name: "n", Size: 5}, 3), b.Weights(3, 4), b.Weights(5, 4)))
	r := graphtest.On(cpu.New(1), 1).Runner(t, b.Graph(t))
	graphtest.RequireClose(t, b.Want(t), r.Results(t, b.Feeds...), tolerance)
	_, err := r.Try(t, b.Random(1, 3))
	require.ErrorContains(t, err, "(Gemm)")
}

func TestProductsFuse(t *testing.T) {
	product := func(b *builder) string { return b.Op("MatMul", b.Input(2, 7, 9), b.Weights(9, 20)) }
	lowers(t, []lowering{
		{"a scale, a bias, a residual and an activation", func(b *builder) string {
			y := b.Op("Add", b.Weights(20), b.Op("Div", product(b), b.Number(3)))
			return b.Op("Gelu", b.Op("Add", b.Input(2, 7, 20), y))
		}, "cpu.MatMul"},
		{"the transposes of attention", func(b *builder) string {
			q, k, v := b.Input(2, 7, 3, 8), b.Input(2, 9, 3, 8), b.Input(2, 9, 3, 8)
			scores := b.Op("MatMul", b.Transpose(q, 0, 2, 1, 3), b.Transpose(k, 0, 2, 3, 1))
			return b.Transpose(b.Op("MatMul", b.Op("Softmax", scores), b.Transpose(v, 0, 2, 1, 3)), 0, 2, 1, 3)
		}, "cpu.MatMul Softmax cpu.MatMul"},
		{"a residual after a transposed result", func(b *builder) string {
			return b.Op("Add", b.Transpose(product(b), 1, 0, 2), b.Input(7, 2, 20))
		}, "cpu.MatMul"},
		{"a right operand that is dense along neither axis", func(b *builder) string {
			return b.Op("MatMul", b.Input(3, 4, 5), b.Transpose(b.Input(5, 18, 3), 2, 0, 1))
		}, "cpu.MatMul"},

		{"not a transposed result after a residual", func(b *builder) string {
			return b.Transpose(b.Op("Add", product(b), b.Input(2, 7, 20)), 1, 0, 2)
		}, "cpu.MatMul Transpose"},
		{"not a left operand whose rows are not dense", func(b *builder) string {
			return b.Op("MatMul", b.Transpose(b.Input(9, 7), 1, 0), b.Weights(9, 20))
		}, "Transpose cpu.MatMul"},
		{"not a scale after a bias", func(b *builder) string {
			return b.Op("Mul", b.Op("Add", product(b), b.Weights(20)), b.Number(3))
		}, "cpu.MatMul Mul"},
		{"not a dividend", func(b *builder) string {
			return b.Op("Div", b.Number(3), b.Op("MatMul", b.Op("Exp", b.Input(7, 9)), b.Op("Exp", b.Input(9, 20))))
		}, "Exp Exp cpu.MatMul Div"},
		{"not an addend after an activation", func(b *builder) string {
			return b.Op("Add", b.Op("Relu", product(b)), b.Weights(20))
		}, "cpu.MatMul Add"},
		{"not an addend along the rows", func(b *builder) string { return b.Op("Add", product(b), b.Weights(7, 1)) }, "cpu.MatMul Add"},
		{"not an addend that raises the rank", func(b *builder) string {
			return b.Op("Add", product(b), b.Weights(1, 1, 1, 20))
		}, "cpu.MatMul Add"},
		{"not into a product that is read twice", func(b *builder) string {
			y := product(b)
			return b.Op("Sub", b.Op("Relu", y), y)
		}, "cpu.MatMul cpu.Chain"},
	})
}

func TestResidualThatIsAlsoTheOperandIsNotOverwritten(t *testing.T) {
	agree(t, func(b *builder) string {
		x := b.Op("Neg", b.Input(13, 40))
		return b.Op("Softmax", b.Op("Add", b.Op("MatMul", x, b.Weights(40, 40)), x))
	})
}
