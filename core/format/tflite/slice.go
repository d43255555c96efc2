package tflite

import (
	"math"
	"math/bits"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(
		lowering{"STRIDED_SLICE", 4, 1, stridedSlice},
		lowering{"GATHER_ND", 2, 1, func(n *node) { n.give(n.add("GatherND", nil, n.in[0], n.cast(n.in[1], tensor.Int64))) }},
	)
}

// stridedSlice is NumPy's indexing. Each term has a start, an end and a step, and a bit in each mask.
// The terms after an ellipsis count their axes from the last, so the input's rank need not be known.
func stridedSlice(n *node) {
	const noStart, noEnd, ellipsis, newAxis, single, relativeEnds = 0, 1, 2, 3, 4, 5
	const maxTerms = 32
	if len(n.in[1].shape) != 1 || n.in[1].shape[0] > maxTerms {
		n.failf("its starts have shape %v, expected a list of at most %d", n.in[1].shape, maxTerms)
		return
	}
	terms, dots := n.in[1].shape[0], bits.TrailingZeros32(uint32(n.options.integer(ellipsis)))
	var added, axes, singles []int
	var starts, ends, steps []*value
	places := map[int]*value{}
	for i := range terms {
		has := func(mask int) bool { return n.options.integer(mask)>>i&1 != 0 }
		axis, start, end, step := i, n.item(n.in[1], i), n.item(n.in[2], i), n.item(n.in[3], i)
		if i > dots {
			axis -= terms
		}
		if n.options.flag(relativeEnds) {
			end = n.add("Add", nil, start, end).asList()
		}
		if has(noStart) {
			start = n.byDirection(step, 0, -1)
		}
		if has(noEnd) {
			end = n.byDirection(step, math.MaxInt64, math.MinInt64)
		}
		switch stride, _ := n.known(step); {
		case i == dots:
		case has(newAxis):
			added = append(added, axis)
		case has(single):
			singles, places[axis] = append(singles, axis), n.reshape(start)
		case !has(noStart) || !has(noEnd) || !slices.Equal(stride, []int{1}):
			axes, starts, ends, steps = append(axes, axis), append(starts, start), append(ends, end), append(steps, step)
		}
	}
	y := n.in[0]
	if len(added) > 0 {
		y = n.add("Unsqueeze", nil, y, n.ints(added...))
	}
	if len(axes) > 0 {
		y = n.add("Slice", nil, y, n.list(starts...), n.list(ends...), n.ints(axes...), n.list(steps...))
	}
	// Each axis goes before those that are nearer to the end that it counts from.
	slices.SortFunc(singles, func(a, b int) int { return max(b, -b) - max(a, -a) })
	for _, axis := range singles {
		y = n.add("Gather", graph.Attrs{"axis": int64(axis)}, y, places[axis])
	}
	n.give(y)
}

// byDirection returns one of two bounds, as a list, by the sign of a step.
func (b *builder) byDirection(step *value, forwards, backwards int) *value {
	switch stride, known := b.known(step); {
	case !known:
		return b.add("Where", nil, b.add("Less", nil, step, b.ints(0)), b.ints(backwards), b.ints(forwards)).asList()
	case stride[0] < 0:
		return b.ints(backwards)
	}
	return b.ints(forwards)
}
