package cuda

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// lineLayouts has rows and columns at the edges of teams, blocks and pieces.
var lineLayouts = []struct {
	shape []int
	axis  int
}{
	{[]int{1}, 0}, {[]int{257, 3}, 1}, {[]int{9, 127}, 1}, {[]int{2, 1025}, -1}, {[]int{2, 8200}, 1},
	{[]int{3, 257}, 0}, {[]int{2, 49, 33}, 1}, {[]int{2100, 3}, 0}, {[]int{300, 40}, 0}, {[]int{4, 1, 5}, 1}, {[]int{0, 5}, 1},
}

func TestReductionsServeRowsAndColumns(t *testing.T) {
	for _, c := range lineLayouts {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			axes := func(b *builder) string { return b.Ints(int64(c.axis)) }
			agree(t, func(b *builder) string {
				x := b.Feed(b.Random(c.shape...))
				b.Output(b.Op("ReduceL2", x, axes(b)))
				return b.Op("ReduceMean", x, axes(b))
			})
			agreeExactly(t, func(b *builder) string {
				x := feedBetween(b, tensor.Int16, -20, 20, c.shape...)
				b.Output(b.With("ArgMax", attrs{"axis": c.axis}, x), b.With("ArgMin", attrs{"axis": c.axis, "select_last_index": 1}, x))
				return b.Op("ReduceSum", feedBits(b, tensor.Int64, c.shape...), axes(b))
			})
		})
	}
}

func TestRunningResultsServeRowsAndColumns(t *testing.T) {
	for i, c := range lineLayouts {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			settings := attrs{"exclusive": i & 1, "reverse": i >> 1 & 1}
			axis := func(b *builder) string { return b.Const(tensor.Scalar(int64(c.axis))) }
			agree(t, func(b *builder) string { return b.With("CumSum", settings, b.Feed(b.Random(c.shape...)), axis(b)) })
			settings = attrs{"exclusive": ^i & 1, "reverse": ^i >> 1 & 1}
			agreeExactly(t, func(b *builder) string {
				return b.With("CumSum", settings, feedBits(b, tensor.Int32, c.shape...), axis(b))
			})
		})
	}
	agree(t, func(b *builder) string {
		b.Version = 26
		return b.With("CumProd", attrs{"exclusive": 1}, b.Input(3, 20), b.Const(tensor.Scalar[int32](1)))
	})
}

var reductionOps = []graph.Op{
	"ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceProd", "ReduceL1", "ReduceSumSquare", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp",
}

// reducing adds a reduction over axes that lie apart, over all, over none, and over an empty one.
func reducing(b *builder, op graph.Op, input func(shape ...int) string) string {
	x := input(2, 3, 2, 5)
	b.Output(b.Op(op, x, b.Ints(0, 2)), b.With(op, attrs{"keepdims": 0}, x, b.Ints(-1, 1)), b.With(op, attrs{"noop_with_empty_axes": 1}, x))
	b.Output(b.Op(op, input(3, 0), b.Ints(1)), b.Op(op, input()))
	return b.Op(op, x)
}

func TestEachReductionTakesAnyAxes(t *testing.T) {
	for i, op := range reductionOps {
		t.Run(string(op), func(t *testing.T) {
			agree(t, func(b *builder) string {
				edges := b.Feed(tensor.Narrow(tensor.Float32, tensor.Shape{5, 2}, []float64{
					math.NaN(), 1, math.Inf(-1), math.Inf(-1), math.Inf(1), math.Inf(1), math.Inf(-1), 2, 200, 201,
				}))
				b.Output(b.Op(op, edges, b.Ints(1)))
				return reducing(b, op, func(shape ...int) string { return b.Feed(b.Random(shape...)) })
			})
			kinds := []tensor.Type{tensor.Int8, tensor.Uint32, tensor.Int64}
			if op == "ReduceMax" || op == "ReduceMin" {
				kinds = append(kinds, tensor.Bool)
			} else if i >= 7 {
				return
			}
			for _, kind := range kinds {
				agreeExactly(t, func(b *builder) string {
					return reducing(b, op, func(shape ...int) string { return feedBits(b, kind, shape...) })
				})
			}
		})
	}
}

func TestArgMaxPrefersNaNAndTakesZerosAsEqual(t *testing.T) {
	agreeExactly(t, func(b *builder) string {
		var rows []float64
		for _, first := range edgeFloats {
			for _, second := range edgeFloats {
				rows = append(rows, first, second)
			}
		}
		x := b.Feed(tensor.Narrow(tensor.Float32, tensor.Shape{len(rows) / 2, 2}, rows))
		extremes := feedVector[int64](b, tensor.Int64, math.MinInt64, math.MinInt64)
		for last := range 2 {
			for _, op := range []graph.Op{"ArgMax", "ArgMin"} {
				settings := attrs{"axis": -1, "select_last_index": last}
				b.Output(b.With(op, settings, x), b.With(op, settings, extremes))
			}
		}
		return x
	})
}

func TestLinesAreSharedToFillTheGPU(t *testing.T) {
	for _, c := range []struct {
		name                     string
		shape                    tensor.Shape
		axis                     int
		team, pieces, sideBySide int32
	}{
		{"many rows take a warp each", tensor.Shape{100000, 768}, 1, 32, 1, 0},
		{"short rows take a thread each", tensor.Shape{100000, 3}, 1, 1, 1, 0},
		{"a long row is cut into pieces", tensor.Shape{1 << 20}, 0, 256, 256, 0},
		{"many columns take a thread each", tensor.Shape{100, 1 << 20}, 0, 1, 1, 1},
		{"a few long columns are cut into pieces", tensor.Shape{1 << 16, 64}, 0, 8, 200, 1},
	} {
		reduced, _ := ops.AxisSet([]int{c.axis}, len(c.shape))
		a := reduceArgs{}.over(c.shape, reduced, 100)
		assert.Equal(t, []int32{c.team, c.pieces, c.sideBySide}, []int32{1 << a.teamBits, a.pieces, a.sideBySide}, c.name)
	}
}
