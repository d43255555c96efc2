package optimize_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

func TestAScanOfOpset8HasABatchOfRowsOfTheirOwnLengths(t *testing.T) {
	floats := func(shape tensor.Shape, elements ...float32) *tensor.Tensor { return tensor.Of(shape, elements) }
	sums := func(lengths *tensor.Tensor, direction int) *builder {
		b := newBuilder()
		scale, given := feed[float32](b, 2), ""
		if lengths != nil {
			given = b.Feed(lengths)
		}
		body := b.Sub(2, func(in names) names { sum := b.Op("Add", in[0], in[1]); return names{sum, b.Op("Mul", sum, scale)} })
		first, rows := b.Feed(tensor.Vector[float32](0, 100)), b.Feed(floats(tensor.Shape{2, 3}, 1, 2, 3, 4, 5, 6))
		b.Version = 8
		b.Output(b.Node("Scan", attrs{"body": body, "num_scan_inputs": 1, "directions": []int{direction}}, 2, given, first, rows)...)
		return b
	}
	gives(t, sums(nil, 0), tensor.Vector[float32](6, 115), floats(tensor.Shape{2, 3}, 2, 6, 12, 208, 218, 230))
	gives(t, sums(tensor.Vector[int64](2, 0), 1), tensor.Vector[float32](3, 100), floats(tensor.Shape{2, 3}, 4, 6, 0, 0, 0, 0))

	b := sums(tensor.Vector[int64](2, 4), 0)
	_, err := graphtest.Setup{}.Runner(t, b.Graph(t)).Try(t, b.Feeds...)
	require.ErrorContains(t, err, "split is [4, -1], expected nothing negative")
}
