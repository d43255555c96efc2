package cuda

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

// typeOfEachSize serves operators that only move elements.
var typeOfEachSize = []tensor.Type{tensor.Uint8, tensor.Float16, tensor.Float32, tensor.Int64}

// agreeExactly is agree for results that no order of rounding can change. It also holds their bits,
// which tell apart the zeros, and large integers. Any NaN will do for another.
func agreeExactly(t *testing.T, build func(b *builder) string) {
	t.Helper()
	b := graphtest.New(1)
	b.Output(build(b))
	want, got := b.Want(t), onDevice(t, newBackend(testGPU(t), backend.Strict), b.Graph(t)).Results(t, b.Feeds...)
	graphtest.RequireClose(t, want, got, 0)
	for i := range want {
		size := want[i].Type.Size()
		for j, x := range tensor.Widen[float64](&want[i]) {
			if !math.IsNaN(x) && !assert.Equal(t, want[i].Data[j*size:][:size], got[i].Data[j*size:][:size], "output %d, element %d", i, j) {
				return
			}
		}
	}
}

// feedBits adds an input whose elements have random bits.
func feedBits(b *builder, t tensor.Type, shape ...int) string {
	data := make([]byte, tensor.Shape(shape).Count()*t.Size())
	for i := range data {
		if data[i] = byte(b.Rand.Uint32()); t == tensor.Bool {
			data[i] &= 1
		}
	}
	return b.Feed(&tensor.Tensor{Type: t, Shape: shape, Data: data})
}

// feedBetween adds an input of whole numbers from low to high.
func feedBetween(b *builder, t tensor.Type, low, high int64, shape ...int) string {
	elements := make([]int64, tensor.Shape(shape).Count())
	for i := range elements {
		elements[i] = low + b.Rand.Int64N(high-low+1)
	}
	return b.Feed(tensor.Narrow(t, shape, elements))
}

// feedVector adds an input of the given elements.
func feedVector[W tensor.Wide](b *builder, t tensor.Type, elements ...W) string {
	return b.Feed(tensor.Narrow(t, tensor.Shape{len(elements)}, elements))
}

func TestUnitIsTheWidestThatDividesAllCounts(t *testing.T) {
	for _, c := range []struct {
		size   int
		counts []int
		want   int
	}{
		{4, []int{64, 0}, 4}, {4, []int{64, 6}, 2}, {4, []int{8, -3}, 1}, {1, []int{48, -24}, 8}, {8, []int{1024}, 2}, {2, nil, 8},
	} {
		assert.Equal(t, c.want, unitOf(c.size, c.counts...), "%d bytes, %v", c.size, c.counts)
	}
}
