package x86

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// guarded is memory that ends at a guard page.
type guarded []byte

func newGuarded(t *testing.T) guarded {
	const size = 64 << 10
	mapping, err := unix.Mmap(-1, 0, size+os.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, unix.Munmap(mapping)) })
	require.NoError(t, unix.Mprotect(mapping[size:], unix.PROT_NONE))
	return mapping[:size]
}

// last returns the last so many words, with random elements from least to most in them.
func last[T int8 | int16 | float32](g guarded, r *rand.Rand, words, least, most int) ([]T, []float32) {
	bytes := g[len(g)-words*elementSize:]
	elements := tensor.As[T](bytes)
	for i := range elements {
		elements[i] = T(least + r.IntN(most-least+1))
	}
	return elements, tensor.As[float32](bytes)
}

// block is the size of a product, and room for its operands.
type block struct {
	rows, cols, taps, depth          int
	indirect                         bool
	left, right, bias, residual, out guarded
}

func (b block) String() string {
	return fmt.Sprintf("%d rows, %d columns, %d taps of %d, indirect %t", b.rows, b.cols, b.taps, b.depth, b.indirect)
}

func (b block) wholeCols() int { return (b.cols + isa.TileCols - 1) / isa.TileCols * isa.TileCols }

// leftOf returns the left operand whose rows lie densely in data.
func (b block) leftOf(data []float32) isa.Left {
	left := isa.Left{Taps: b.taps, Depth: b.depth}
	if !b.indirect {
		left.Data, left.Stride, left.TapStep = data, b.taps*b.depth, b.depth
		return left
	}
	for tap := range b.taps {
		for row := range b.rows {
			left.Table = append(left.Table, uintptr(unsafe.Pointer(&data[(row*b.taps+tap)*b.depth])))
		}
	}
	return left
}

// place returns where a column has an element in the panels.
func (b block) place(k, col int) int {
	return (col/isa.TileCols*b.taps*b.depth+k)*isa.TileCols + col%isa.TileCols
}

// overTileEdges tries each height and width of a tile, and each rest of its depth, with each set that the processor can run.
func overTileEdges(t *testing.T, try func(t *testing.T, s isa.Set, b block, r *rand.Rand)) {
	if Set() == nil {
		t.Skip("this processor has no tuned kernels")
	}
	for _, s := range slices.Compact([]isa.Set{set{kernels: &avx2}, Set()}) {
		t.Run(s.Name(), func(t *testing.T) {
			r := rand.New(rand.NewPCG(1, 2))
			b := block{left: newGuarded(t), right: newGuarded(t), bias: newGuarded(t), residual: newGuarded(t), out: newGuarded(t)}
			for _, b.rows = range []int{1, 2, 3, 4, 5, 6, 7, 9, 10, 13} {
				for _, b.cols = range []int{1, 8, 9, 16, 17, 32, 33, 48, 49, 63, 64, 65, 81, 112, 129} {
					for _, b.depth = range []int{1, 2, 3, 4, 5, 6, 7, 11} {
						b.taps, b.indirect = 1+r.IntN(4), r.IntN(2) == 0
						try(t, s, b, r)
					}
				}
			}
		})
	}
}

// The floats are small integers, so their sums are exact.
func TestFloatProductsOverTileEdges(t *testing.T) {
	overTileEdges(t, func(t *testing.T, s isa.Set, b block, r *rand.Rand) {
		depth, stride := b.taps*b.depth, b.cols+1
		left, _ := last[float32](b.left, r, b.rows*depth, -9, 9)
		right, _ := last[float32](b.right, r, b.wholeCols()*depth, -9, 9)
		bias, _ := last[float32](b.bias, r, b.cols, -9, 9)
		residual, _ := last[float32](b.residual, r, b.rows*b.cols, -9, 9)
		out, _ := last[float32](b.out, r, b.rows*stride-1, -9, 9)
		want := slices.Clone(out) // What lies between the rows stays.
		for i := range residual {
			row, col, sum := i/b.cols, i%b.cols, float32(0)
			for k := range depth {
				sum += left[row*depth+k] * right[b.place(k, col)]
			}
			want[row*stride+col] = min(max(2*sum+bias[col]+residual[i], -300), 400)
		}
		s.Multiply(isa.Product{
			Rows: b.rows, Cols: b.cols, Left: b.leftOf(left), Right: isa.Panels{Data: right, Step: depth * isa.TileCols},
			Scale: 2, Bias: bias, Residual: isa.Matrix{Data: residual, Stride: b.cols}, Clamp: isa.Range{Min: -300, Max: 400},
			Out: isa.Matrix{Data: out, Stride: stride},
		})
		require.True(t, slices.Equal(want, out), b)
	})
}

func TestLevelProductsOverTileEdges(t *testing.T) {
	for _, c := range []struct {
		name    string
		lifts   []int
		shifted bool
	}{
		{"of levels that are bytes", []int{0}, false},
		{"of levels that may be negative", []int{1, 127, 128, 255}, false},
		{"by weights that have zero points", []int{0, 255}, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			overTileEdges(t, func(t *testing.T, s isa.Set, b block, r *rand.Rand) {
				depth, lift := b.taps*b.depth, c.lifts[r.IntN(len(c.lifts))]
				levels, left := last[int16](b.left, r, b.rows*depth, -lift, 255-lift)
				weights, right := last[int8](b.right, r, b.wholeCols()*depth/2, -128, 127)
				_, sums := last[float32](b.out, r, b.rows*b.wholeCols(), -9, 9)
				p := isa.LevelProduct{
					Rows: b.rows, Cols: b.cols, Left: b.leftOf(left), Lift: int32(lift),
					Right: isa.Panels{Data: right, Step: depth * isa.CodeRow}, Sums: isa.Matrix{Data: sums, Stride: b.wholeCols()},
				}
				zeros := make([]int16, 2*b.cols)
				if c.shifted {
					zeros, p.Zeros = last[int16](b.bias, r, b.wholeCols(), -128, 127)
				}
				s.MultiplyLevels(p)
				got := tensor.As[int32](b.out[len(b.out)-len(sums)*elementSize:])
				for i := range b.rows * b.cols {
					row, col, want := i/b.cols, i%b.cols, int32(0)
					for k, level := range levels[2*row*depth:][:2*depth] {
						want += int32(level) * (int32(weights[2*b.place(k/2, col)+k%2]) - int32(zeros[2*col+k%2]))
					}
					if sum := got[row*b.wholeCols()+col]; sum != want {
						t.Fatalf("%v, lifted by %d: row %d, column %d is %d, expected %d", b, lift, row, col, sum, want)
					}
				}
			})
		})
	}
}
