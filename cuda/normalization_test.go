package cuda

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// lineShapes crosses the edges of a team, of a block, of what registers hold, and of a piece, along axis 1.
var lineShapes = [][]int{
	{3, 1}, {130, 3}, {70, 4}, {9, 31}, {5, 128}, {5, 384}, {3, 513}, {2, 2052}, {1, 8192}, {2, 8193}, {1, 50000}, {0, 5}, {2, 0},
	{2, 1, 5}, {2, 7, 3}, {1, 5, 300}, {2, 70, 33}, {1, 3000, 5}, {1, 600, 40},
}

// changed feeds a random tensor, each element of which has gone through a function.
func changed(b *builder, shape []int, change func(i int, x float32) float32) string {
	x := b.Random(shape...)
	for i, element := range tensor.Elements[float32](x) {
		tensor.Elements[float32](x)[i] = change(i, element)
	}
	return b.Feed(x)
}

func TestSoftmaxAlongAnyLines(t *testing.T) {
	withProcessors(t, 100)
	for _, op := range []graph.Op{"Softmax", "LogSoftmax"} {
		for _, shape := range lineShapes {
			t.Run(fmt.Sprint(op, shape), func(t *testing.T) {
				agree(t, func(b *builder) string {
					return b.With(op, attrs{"axis": 1}, changed(b, shape, func(_ int, x float32) float32 { return 200 + 8*x }))
				})
			})
		}
	}
}

func TestLinesKeepWhatIsNotFiniteToThemselves(t *testing.T) {
	withProcessors(t, 100)
	for _, op := range []graph.Op{"Softmax", "LogSoftmax", "LayerNormalization", "RMSNormalization"} {
		for _, shape := range [][]int{{4, 6}, {4, 700}, {4, 9000}, {4, 20, 3}} {
			t.Run(fmt.Sprint(op, shape), func(t *testing.T) {
				agree(t, func(b *builder) string {
					row := tensor.Shape(shape[1:]).Count()
					inputs := []string{changed(b, shape, func(i int, x float32) float32 {
						switch {
						case i < row || i >= row+1 && i < row+row/2:
							return float32(math.Inf(-1))
						case i == 2*row+3:
							return float32(math.NaN())
						}
						return x
					})}
					if op == "LayerNormalization" || op == "RMSNormalization" {
						inputs = append(inputs, b.Weights(shape[1:]...))
					}
					return b.With(op, attrs{"axis": 1}, inputs...)
				})
			})
		}
	}
}

func TestRowsAreNormalizedAccuratelyAboutALargeMean(t *testing.T) {
	withProcessors(t, 100)
	for _, shape := range lineShapes {
		x := func(b *builder) string { return changed(b, shape, func(_ int, x float32) float32 { return 3000 + x }) }
		t.Run(fmt.Sprint("LayerNormalization", shape), func(t *testing.T) {
			agree(t, func(b *builder) string {
				return b.With("LayerNormalization", attrs{"axis": 1}, x(b), b.Weights(shape[1:]...), b.Weights(shape[1:]...))
			})
		})
		t.Run(fmt.Sprint("RMSNormalization", shape), func(t *testing.T) {
			agree(t, func(b *builder) string {
				return b.With("RMSNormalization", attrs{"axis": 1, "epsilon": float32(1e5)}, x(b), b.Weights(shape[1:]...))
			})
		})
	}
}

func TestScalesAndBiasesBroadcast(t *testing.T) {
	for _, c := range [][2][]int{{{}, {6}}, {{6}, {1}}, {{6, 1}, {1, 6}}, {{2, 1, 6}, {2, 6, 6}}, {{1, 1, 6}, {1, 6}}} {
		for _, axis := range []int{-1, 1} {
			t.Run(fmt.Sprint(c, axis), func(t *testing.T) {
				agree(t, func(b *builder) string {
					return b.With("LayerNormalization", attrs{"axis": axis}, b.Input(2, 6, 6), b.Weights(c[0]...), b.Weights(c[1]...))
				})
			})
		}
	}
}

func TestGroupsAreNormalizedInEitherLayout(t *testing.T) {
	withProcessors(t, 100)
	for _, c := range []struct{ batch, groups, channels, pixels int }{
		{2, 3, 3, 2}, {2, 3, 3, 49}, {1, 40, 40, 900}, {2, 4, 12, 50}, {1, 8, 80, 1000}, {2, 1, 6, 10}, {1, 2, 2, 20000},
	} {
		normalize := func(b *builder, x string) string {
			return b.Op("InstanceNormalization", b.Op("Reshape", x, b.Ints(0, int64(c.groups), -1)), b.Weights(c.groups), b.Weights(c.groups))
		}
		shifted := func(i int, x float32) float32 { return 500 + x + float32(i/1000) }
		t.Run(fmt.Sprint("planes", c), func(t *testing.T) {
			agree(t, func(b *builder) string {
				return normalize(b, changed(b, []int{c.batch, c.channels, c.pixels}, shifted))
			})
		})
		t.Run(fmt.Sprint("channels last", c), func(t *testing.T) {
			lowered := agree(t, func(b *builder) string {
				return normalize(b, b.Transpose(changed(b, []int{c.batch, c.pixels, c.channels}, shifted), 0, 2, 1))
			})
			assert.Contains(t, lowered, opGroupNorm)
		})
	}
}

func TestBatchNormalizationByStatisticsThatVary(t *testing.T) {
	for _, shape := range [][]int{{3, 5}, {2, 5, 7, 9}} {
		lowered := agree(t, func(b *builder) string {
			variance := changed(b, []int{5}, func(_ int, x float32) float32 { return x * x })
			return b.Op("BatchNormalization", b.Feed(b.Random(shape...)), b.Input(5), b.Input(5), b.Input(5), variance)
		})
		assert.Equal(t, "BatchNormalization", lowered)
	}
}
