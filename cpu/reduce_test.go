package cpu_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// blockShapes crosses the edges of vectors, of pieces and of blocks, in both directions.
var blockShapes = [][]int{{2, 3, 1}, {3, 0, 5}, {2, 9, 0}, {700, 7, 1}, {2, 3, 9001}, {2, 17_000, 3}, {3, 130, 41}, {2, 70, 150}}

// feedWith returns an input whose elements lie around a mean, with the given ones among them.
func feedWith(b *builder, shape []int, mean float32, odd ...float32) string {
	x := b.Random(shape...)
	elements := tensor.Elements[float32](x)
	for i := range elements {
		elements[i] += mean
	}
	copy(elements[len(elements)/3:], odd)
	return b.Feed(x)
}

func TestReductions(t *testing.T) {
	for _, op := range []graph.Op{"ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceSumSquare"} {
		for _, shape := range blockShapes {
			for i, axes := range [][]int64{nil, {0}, {1}, {-1}, {1, 2}, {0, 2}} {
				t.Run(fmt.Sprint(op, shape, axes), func(t *testing.T) {
					agree(t, func(b *builder) string {
						if axes == nil {
							return b.Op(op, feedWith(b, shape, 1))
						}
						return b.With(op, attrs{"keepdims": i % 2}, feedWith(b, shape, 1, nan, inf), b.Ints(axes...))
					})
				})
			}
		}
	}
}

func TestInstanceNormalizationInEitherLayout(t *testing.T) {
	for _, shape := range blockShapes {
		for _, first := range []float32{0, nan} {
			t.Run(fmt.Sprint(shape, first), func(t *testing.T) {
				agree(t, func(b *builder) string {
					return b.Op("InstanceNormalization", b.Op("Neg", feedWith(b, shape, 2, first)), b.Weights(shape[1]), b.Weights(shape[1]))
				})
				agree(t, func(b *builder) string {
					return b.Op("InstanceNormalization", b.Transpose(feedWith(b, shape, 2, first), 0, 2, 1), b.Weights(shape[2]), b.Weights(shape[2]))
				})
			})
		}
	}
	t.Run("in groups, far from zero", func(t *testing.T) {
		agree(t, func(b *builder) string {
			return groupNorm(b, b.Transpose(feedWith(b, []int{2, 300, 42}, 30), 0, 2, 1), 6)
		})
		agree(t, func(b *builder) string {
			x := b.Transpose(feedWith(b, []int{2, 9, 30, 12}, 30), 0, 3, 1, 2)
			return b.With("GroupNormalization", attrs{"num_groups": 3}, x, b.Weights(12), b.Weights(12))
		})
	})
}

func TestResizeOverRandomSizes(t *testing.T) {
	for seed := range uint64(200) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 6))
			var shape []int
			var sizes []int64
			for range 1 + r.IntN(4) {
				size := pick(r, 1, 2, 5, 9, 21)
				shape, sizes = append(shape, size), append(sizes, int64(pick(r, size, size, 2*size, 1+r.IntN(20))))
			}
			a := attrs{
				"mode": pick(r, "nearest", "linear", "linear", "cubic"), "antialias": r.IntN(2),
				"coordinate_transformation_mode": pick(r, "half_pixel", "align_corners", "asymmetric"),
			}
			agree(t, func(b *builder) string {
				return b.With("Resize", a, feedWith(b, shape, 0, pick(r, 0, nan)), "", "", b.Ints(sizes...))
			})
		})
	}
	t.Run("beyond the input", func(t *testing.T) {
		agree(t, func(b *builder) string {
			a := attrs{"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": float32(7)}
			return b.With("Resize", a, b.Input(5), b.Const(tensor.Vector[float32](-1, 2)), "", b.Ints(9))
		})
	})
}
