package cpu_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func TestComparisonsAndWhereBroadcast(t *testing.T) {
	for _, op := range []graph.Op{"Less", "LessOrEqual", "Equal", "Greater", "GreaterOrEqual"} {
		for _, pair := range [][2][]int{{{}, {}}, {{3, 1}, {37}}, {{3, 9001}, {}}, {{3, 9001}, {9001}}} {
			t.Run(fmt.Sprint(op, pair), func(t *testing.T) {
				agree(t, func(b *builder) string {
					x, y := b.Op("Round", feedWith(b, pair[0], 0, 0, nan, inf)), b.Op("Floor", feedWith(b, pair[1], 0, 0, inf, nan))
					holds := b.Op(op, x, y)
					b.Output(holds, b.With("Cast", attrs{"to": int(tensor.Float32)}, holds))
					return b.Op("Neg", b.Op("Where", holds, y, x))
				})
			})
		}
	}
}

func TestCastsOfWholeNumbers(t *testing.T) {
	for _, from := range []tensor.Type{tensor.Uint8, tensor.Int32, tensor.Int64, tensor.Float32} {
		for _, to := range []tensor.Type{tensor.Float32, tensor.Int32, tensor.Int64} {
			for _, x := range []int64{0, -1, 1<<24 + 1, 1<<40 + 200, math.MinInt64} {
				t.Run(fmt.Sprint(from, to, x), func(t *testing.T) {
					agree(t, func(b *builder) string {
						return b.With("Cast", attrs{"to": int(to)}, b.Feed(tensor.Narrow(from, tensor.Shape{2}, []int64{3, x})))
					})
				})
			}
		}
	}
}

func TestSearchesFindTheFirstExtremeOrNaN(t *testing.T) {
	for _, op := range []graph.Op{"ArgMax", "ArgMin"} {
		for _, shape := range blockShapes {
			t.Run(fmt.Sprint(op, shape), func(t *testing.T) {
				agree(t, func(b *builder) string {
					x := b.Op("Ceil", feedWith(b, shape, 0, inf, nan, nan))
					if shape[2] > 0 {
						b.Output(b.With(op, attrs{"axis": -1}, x))
					}
					return b.With(op, attrs{"keepdims": 0}, x)
				})
			})
		}
	}
}
