package ops

import (
	"math"
	"slices"
	"sync"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

// share is the weight that one element has in a sample.
type share struct {
	at     int
	weight float64
}

// withShare adds to the shares along an axis, of which none then repeats one of the last four.
func withShare(shares []share, at int, weight float64) []share {
	for i := len(shares) - 1; i >= max(0, len(shares)-4); i-- {
		if shares[i].at == at {
			shares[i].weight += weight
			return shares
		}
	}
	return append(shares, share{at, weight})
}

// stencils says what samples at scattered points of a plane are made of. It is worked out once, and
// applied to each channel. No sample has more shares than the plane has elements.
type stencils struct {
	shares []share
	ends   []int // of the shares of each sample
	along  [2][4]share
}

// fullStencils is how many shares are worth applying together, and still lie in the cache.
const fullStencils = 8192

var idleStencils = sync.Pool{New: func() any { return new(stencils) }}

// sampleAll calls add for each point from first up to end, which adds a sample. From time to time
// and at the end, it calls apply with the first point that the stencils hold, and empties them.
func sampleAll(first, end int, add func(s *stencils, point int), apply func(s *stencils, first int)) {
	s := idleStencils.Get().(*stencils)
	for point := first; point < end; point++ {
		if add(s, point); len(s.shares) >= fullStencils || point == end-1 {
			apply(s, point+1-len(s.ends))
			s.shares, s.ends = s.shares[:0], s.ends[:0]
		}
	}
	idleStencils.Put(s)
}

// add adds a sample times a weight. For each axis of the plane, along appends to a list the shares
// of that axis, which must lie within it.
func (s *stencils) add(plane tensor.Shape, weight float64, along func(shares []share, axis int) []share) {
	if len(plane) == 2 {
		rows, columns := along(s.along[0][:0], 0), along(s.along[1][:0], 1)
		for _, row := range rows {
			for _, column := range columns {
				s.shares = append(s.shares, share{row.at*plane[1] + column.at, weight * row.weight * column.weight})
			}
		}
		s.ends = append(s.ends, len(s.shares))
		return
	}
	start := len(s.shares)
	s.shares = append(s.shares, share{0, weight})
	for axis, size := range plane {
		inner, count := along(s.along[0][:0], axis), len(s.shares)-start
		s.shares = slices.Grow(s.shares, count*len(inner))[:start+count*len(inner)]
		for i := count - 1; i >= 0 && len(inner) > 0; i-- {
			outer := s.shares[start+i]
			for j, part := range inner {
				s.shares[start+i*len(inner)+j] = share{outer.at*size + part.at, outer.weight * part.weight}
			}
		}
	}
	s.ends = append(s.ends, len(s.shares))
}

// applyStencils writes the samples of the plane x to the start of y.
func applyStencils[T tensor.Float](y, x []T, s *stencils) {
	start := 0
	for i, end := range s.ends {
		var sum float64
		for ; start+4 <= end; start += 4 { // Most samples are the four corners around a point.
			p := (*[4]share)(s.shares[start:])
			sum += p[0].weight*float64(x[p[0].at]) + p[1].weight*float64(x[p[1].at]) +
				(p[2].weight*float64(x[p[2].at]) + p[3].weight*float64(x[p[3].at]))
		}
		for ; start < end; start++ {
			sum += s.shares[start].weight * float64(x[s.shares[start].at])
		}
		y[i] = T(sum)
	}
}

// linearShares appends the two neighbours of x, as far as they lie within an axis.
func linearShares(shares []share, x float64, size int) []share {
	below := math.Floor(x)
	if below >= 0 && below < float64(size) {
		shares = append(shares, share{int(below), 1 - (x - below)})
	}
	if below >= -1 && below+1 < float64(size) {
		shares = append(shares, share{int(below) + 1, x - below})
	}
	return shares
}

// inPoints is inBlocks for the points of several planes. No block spans two of them. Blocks are long,
// since each may fetch all of every channel.
func inPoints(c *kernel.Context, planes, points, cost int, body func(plane, first, end int)) {
	size := max(fullStencils/4, blockCost/max(1, cost))
	blocks := (points + size - 1) / size
	c.Spend(planes*points, cost)
	shareOut(c, planes*blocks, min(cost, blockCost)*min(size, points), func(first, end int) {
		for i := first; i < end; i++ {
			body(i/blocks, i%blocks*size, min(points, (i%blocks+1)*size))
		}
	})
}
