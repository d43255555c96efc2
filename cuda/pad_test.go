package cuda

import (
	"fmt"
	"math"
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestPadServesEveryMode(t *testing.T) {
	for _, mode := range padModes {
		for _, c := range []struct {
			name  string
			shape []int
			pads  []int64
		}{
			{"channels first", []int{2, 3, 5, 6}, []int64{0, 0, 1, 2, 0, 0, 2, 1}},
			{"channels last", []int{2, 4, 3, 16}, []int64{0, 1, 2, 0, 0, 2, 1, 0}},
			{"wider than the data", []int{3, 1, 2}, []int64{7, 2, 5, 8, 3, 6}},
			{"cropping first", []int{6, 7, 2}, []int64{-2, 5, 0, 6, -3, 0}},
			{"by nothing", []int{3, 5}, []int64{0, 0, 0, 0}},
			{"a scalar", []int{}, []int64{}},
		} {
			moves(t, mode+" "+c.name, func(b *builder, kind tensor.Type) string {
				x := feedBits(b, kind, c.shape...)
				b.Output(b.With("Pad", attrs{"mode": mode}, x, b.Ints(c.pads...), feedBits(b, kind)))
				return b.With("Pad", attrs{"mode": mode}, x, b.Ints(c.pads...))
			})
		}
	}
}

func TestPadFillsWhatKeepsNoData(t *testing.T) {
	for _, c := range [][3]int64{{0, 2, 1}, {3, -5, 4}, {3, 1 << 33, -1 << 33}} {
		moves(t, fmt.Sprint(c), func(b *builder, kind tensor.Type) string {
			return b.Op("Pad", feedBits(b, kind, 2, int(c[0]), 4), b.Ints(c[1], c[2]), feedBits(b, kind), b.Ints(-2))
		})
	}
}

func TestTriluKeepsEitherSideOfAnyDiagonal(t *testing.T) {
	for upper := range 2 {
		moves(t, fmt.Sprint(upper), func(b *builder, kind tensor.Type) string {
			x := feedBits(b, kind, 3, 9, 11)
			for _, diagonal := range []int64{-2, 3, math.MinInt64, math.MaxInt64} {
				b.Output(b.With("Trilu", attrs{"upper": upper}, x, b.Feed(tensor.Scalar(diagonal))))
			}
			return b.With("Trilu", attrs{"upper": upper}, x)
		})
	}
}
