package cuda

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/internal/graphtest"
)

func TestMatMulBroadcasts(t *testing.T) {
	target := newBackend(testGPU(t), backend.TF32)
	// The first sizes are read through strides, and the others are packed.
	for _, size := range [][2]int{{5, 3}, {36, 34}, {261, 9}} {
		k, n := size[0], size[1]
		for _, c := range [][2][]int{
			{{k}, {k}}, {{k}, {k, n}}, {{6, k}, {k}}, {{k}, {2, k, n}}, {{2, 3, k}, {k}},
			{{2, 3, 4, k}, {k, n}}, {{5, k}, {2, 3, k, n}}, {{2, 1, 4, k}, {3, k, n}}, {{2, 3, 1, k}, {2, 1, k, n}},
			{{2, 3, 1, k}, {2, 3, k, n}}, {{0, 4, k}, {k, n}}, {{2, 1, 2, 1, 2, 1, 2, k}, {2, 1, 2, 1, 2, k, n}},
		} {
			for _, constant := range []bool{false, true} {
				t.Run(fmt.Sprint(c, constant), func(t *testing.T) {
					agreeOn(t, target, 0, func(b *builder) string {
						return b.Op("MatMul", smallIntegers(b, false, c[0]...), smallIntegers(b, constant, c[1]...))
					})
				})
			}
		}
	}
}

func TestMatMulReadsAndWritesThroughTransposes(t *testing.T) {
	inEachPrecision(t, func(t *testing.T, target *target) {
		for _, size := range [][3]int{{7, 3, 5}, {2, 12, 40}, {35, 12, 33}, {5, 1501, 12}} {
			rows, depth, cols := size[0], size[1], size[2]
			for name, build := range map[string]func(b *builder) string{
				"heads, and a residual after them": func(b *builder) string {
					q, k := smallIntegers(b, false, 2, rows, 3, depth), smallIntegers(b, false, 2, cols, 3, depth)
					y := b.Transpose(b.Op("MatMul", b.Transpose(q, 0, 2, 1, 3), b.Transpose(k, 0, 2, 3, 1)), 0, 2, 1, 3)
					return b.Op("Add", b.Op("Add", y, smallIntegers(b, true, cols)), smallIntegers(b, false, 2, rows, 3, cols))
				},
				"a right operand that is dense along neither axis": func(b *builder) string {
					return b.Op("MatMul", smallIntegers(b, false, 3, rows, depth), b.Transpose(smallIntegers(b, false, depth, cols, 3), 2, 0, 1))
				},
			} {
				t.Run(fmt.Sprint(name, size), func(t *testing.T) { assert.Equal(t, string(opMatMul), agreeOn(t, target, 0, build)) })
			}
		}
	})
}

func TestGemm(t *testing.T) {
	for flags := range 8 {
		for _, addend := range [][]int{{}, {19}, {7, 1}, {7, 19}} {
			t.Run(fmt.Sprint(flags, addend), func(t *testing.T) {
				agree(t, func(b *builder) string {
					transA, transB := flags&1, flags>>1&1
					left, right := [][]int{{7, 21}, {21, 7}}[transA], [][]int{{21, 19}, {19, 21}}[transB]
					return b.With("Gemm", attrs{"transA": transA, "transB": transB, "alpha": float32(0.5), "beta": float32(-2)},
						b.Feed(b.Random(left...)), constOrFeed(b, flags&4 != 0, b.Random(right...)), b.Weights(addend...))
				})
			})
		}
	}
}

func TestOnePackingServesAnyNumberOfRows(t *testing.T) {
	inEachPrecision(t, func(t *testing.T, target *target) {
		b := graphtest.New(1)
		b.Output(b.Op("MatMul", b.Input(graphtest.Free{Name: "rows", Size: 1}, 40), b.Weights(40, 24)))
		runner := on(target).Runner(t, b.Graph(t))
		for _, rows := range []int{1, 70, 0, 4, 5} {
			b.Feeds[0] = b.Random(rows, 40)
			graphtest.RequireClose(t, b.Want(t), runner.Results(t, b.Feeds...), 0x1p-10)
		}
	})
}

func TestSplitSumsHaveTheSameBitsInEveryRun(t *testing.T) {
	b := graphtest.New(1)
	b.Output(b.Op("MatMul", b.Input(6, 4000), b.Weights(4000, 12)))
	runner := on(newBackend(testGPU(t), backend.TF32)).Runner(t, b.Graph(t))
	first := runner.Results(t, b.Feeds...)
	for range 3 {
		graphtest.RequireClose(t, first, runner.Results(t, b.Feeds...), 0)
	}
}
