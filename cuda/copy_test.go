package cuda

import (
	"fmt"
	"math"
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

// moves holds an operator that only moves elements against the plain one, for each size of element.
func moves(t *testing.T, name string, build func(b *builder, kind tensor.Type) string) {
	t.Run(name, func(t *testing.T) {
		agreeExactly(t, func(b *builder) string {
			for _, kind := range typeOfEachSize[1:] {
				b.Output(build(b, kind))
			}
			return build(b, typeOfEachSize[0])
		})
	})
}

func TestTransposeCrossesTileEdges(t *testing.T) {
	for _, c := range []struct{ shape, perm []int }{
		{[]int{}, nil}, {[]int{32, 32}, nil}, {[]int{33, 65}, nil}, {[]int{8, 31}, nil}, {[]int{7, 40}, nil}, {[]int{0, 9}, nil},
		{[]int{2, 3, 10, 11}, []int{0, 2, 3, 1}}, {[]int{2, 34, 5, 7}, []int{0, 2, 3, 1}}, {[]int{2, 5, 3, 16}, []int{0, 2, 1, 3}},
		{[]int{9, 3, 2, 12}, nil}, {[]int{9, 10, 2}, []int{1, 0, 2}}, {[]int{2, 1, 9}, []int{1, 0, 2}}, {[]int{2, 3, 2, 3, 2, 3, 2, 3}, nil},
	} {
		moves(t, fmt.Sprint(c), func(b *builder, kind tensor.Type) string {
			if c.perm == nil {
				return b.Op("Transpose", feedBits(b, kind, c.shape...))
			}
			return b.Transpose(feedBits(b, kind, c.shape...), c.perm...)
		})
	}
}

func TestSliceTakesAnyStartAndStep(t *testing.T) {
	for name, c := range map[string][4][]int64{
		"aligned columns":     {{16}, {32}, {2}, {1}},
		"an odd start":        {{1}, {17}, {2}, {1}},
		"an odd length":       {{0}, {7}, {-1}, {1}},
		"every other column":  {{0}, {48}, {2}, {2}},
		"rows in reverse":     {{-1, 4}, {math.MinInt64, 44}, {1, 2}, {-1, 1}},
		"all axes in reverse": {{-1, -1, -2}, {-9, -99, 0}, {0, 1, 2}, {-1, -2, -3}},
		"a step beyond int32": {{1}, {math.MaxInt64}, {1}, {1 << 40}},
		"nothing":             {{5}, {5}, {1}, {1}},
	} {
		moves(t, name, func(b *builder, kind tensor.Type) string {
			return b.Op("Slice", feedBits(b, kind, 3, 10, 48), b.Ints(c[0]...), b.Ints(c[1]...), b.Ints(c[2]...), b.Ints(c[3]...))
		})
	}
}

func TestExpandAndTileRepeat(t *testing.T) {
	for _, c := range []struct {
		shape []int
		by    []int64
	}{
		{[]int{1}, []int64{257}}, {[]int{1, 16}, []int64{5, 1}}, {[]int{40, 1}, []int64{1, 33}}, {[]int{3, 1, 6}, []int64{3, 2, 6}},
		{[]int{2, 3, 2, 3}, []int64{2, 3, 2, 3}}, {[]int{2, 1, 3, 1, 2}, []int64{1, 2, 1, 3, 2}}, {[]int{3, 1}, []int64{1, 0}},
	} {
		moves(t, fmt.Sprint(c), func(b *builder, kind tensor.Type) string {
			x := feedBits(b, kind, c.shape...)
			b.Output(b.Op("Tile", x, b.Ints(c.by...)))
			return b.Op("Expand", x, b.Ints(append([]int64{2}, c.by...)...))
		})
	}
}

func TestDepthAndSpaceChangePlaces(t *testing.T) {
	for _, mode := range []string{"DCR", "CRD"} {
		moves(t, mode, func(b *builder, kind tensor.Type) string {
			x := feedBits(b, kind, 2, 8, 4, 18)
			b.Output(b.With("SpaceToDepth", attrs{"blocksize": 2}, x))
			return b.With("DepthToSpace", attrs{"blocksize": 2, "mode": mode}, x)
		})
	}
}

func TestConcatAndSplitServeAnyNumberOfParts(t *testing.T) {
	for _, sizes := range [][]int64{{5}, {16, 48}, {3, 0, 40, 1}, {2, 2, 2, 2, 2, 2, 2, 2, 6}, {0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 0}, {0, 0}} {
		for _, axis := range []int{0, 1, -1} {
			moves(t, fmt.Sprint(sizes, axis), func(b *builder, kind tensor.Type) string {
				var parts []string
				for _, size := range sizes {
					shape := []int{2, 3, 2}
					shape[(axis+3)%3] = int(size)
					parts = append(parts, feedBits(b, kind, shape...))
				}
				whole := b.With("Concat", attrs{"axis": axis}, parts...)
				b.Output(b.Node("Split", attrs{"axis": int64(axis)}, len(sizes), whole, b.Ints(sizes...))...)
				return whole
			})
		}
	}
}
