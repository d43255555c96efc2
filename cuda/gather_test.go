package cuda

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func TestGathersTakeIndicesFromBothEnds(t *testing.T) {
	for _, c := range []struct {
		op            graph.Op
		attrs         attrs
		data, indices []int
	}{
		{"Gather", nil, []int{5, 48}, []int{2, 11}},
		{"Gather", attrs{"axis": 1}, []int{3, 5, 6}, []int{}},
		{"Gather", attrs{"axis": -1}, []int{3, 7, 5}, []int{13}},
		{"Gather", nil, []int{5, 3}, []int{0}},
		{"GatherElements", nil, []int{5, 30}, []int{9, 29}},
		{"GatherElements", attrs{"axis": -1}, []int{4, 3, 5}, []int{2, 3, 8}},
		{"GatherElements", attrs{"axis": 1}, []int{4, 5, 3}, []int{4, 1, 2}},
		{"GatherND", nil, []int{5, 6, 8}, []int{3, 7, 2}},
		{"GatherND", nil, []int{5, 6, 7}, []int{3}},
		{"GatherND", attrs{"batch_dims": 1}, []int{3, 5, 6, 2}, []int{3, 4, 2}},
		{"GatherND", attrs{"batch_dims": 2}, []int{2, 3, 5}, []int{2, 3, 1}},
	} {
		moves(t, fmt.Sprint(c), func(b *builder, kind tensor.Type) string {
			data := feedBits(b, kind, c.data...)
			b.Output(b.With(c.op, c.attrs, data, feedBetween(b, tensor.Int32, -5, 4, c.indices...)))
			return b.With(c.op, c.attrs, data, feedBetween(b, tensor.Int64, -5, 4, c.indices...))
		})
	}
}

func TestAnIndexOutOfRangeFailsTheRun(t *testing.T) {
	for _, c := range []struct {
		op    graph.Op
		data  []int
		index int64
		want  string
	}{
		{"Gather", []int{5, 4}, 5, "index 5 is out of range for axis 0 of size 5"},
		{"Gather", []int{5, 4}, -6, "index -6 is out of range for axis 0 of size 5"},
		{"Gather", []int{5, 4}, 1 << 32, "index 4294967296 is out of range"},
		{"Gather", []int{0, 4}, 0, "index 0 is out of range for axis 0 of size 0"},
		{"GatherElements", []int{5}, math.MinInt64, "is out of range for axis 0 of size 5"},
		{"GatherND", []int{5, 4}, 4, "index 4 is out of range"},
	} {
		err := fails(t, func(b *builder) string {
			return b.Op(c.op, b.Feed(b.Random(c.data...)), feedVector(b, tensor.Int64, 0, c.index))
		})
		require.ErrorContains(t, err, c.want)
		assert.ErrorContains(t, err, string(c.op))
	}
}
