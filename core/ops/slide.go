package ops

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
)

// checkSpatial fails unless a shape is a batch of channels over at least one spatial axis.
func checkSpatial(x graph.Shape) error {
	if len(x) < 3 {
		return fmt.Errorf("the input has shape %v, expected batch, channels and at least one spatial axis", x)
	}
	return nil
}

// slide is a window along all the spatial axes, as the plain convolution and pools follow it.
// A plane is one channel of one item of the batch, and a row lies along the last axis.
type slide []Span

// strips calls body for each strip of the first output, with its row counted within its plane.
// The cost is that of one tap.
func (w slide) strips(c *kernel.Context, cost int, body func(plane int, s strip)) {
	for _, span := range w {
		cost = min(cost, blockCost) * span.Kernel
	}
	inPlanes(c, cost, body)
}

// inPlanes is inStrips for a first output that is made of planes, and counts rows within each.
func inPlanes(c *kernel.Context, cost int, body func(plane int, s strip)) {
	shape := c.Outputs[0].Shape
	last := len(shape) - 1
	rows := shape[2:last].Count()
	inStrips(c, shape[:last].Count(), shape[last], cost, func(s strip) {
		plane := s.row / rows
		s.row %= rows
		body(plane, s)
	})
}

// step returns how far apart the inputs are that a tap reads for neighbours in a strip.
func (w slide) step() int { return w[len(w)-1].Stride }

// taps calls visit for each tap, in row-major order, that lies within the input for some outputs of
// a strip: those from first up to end. For the first of them, it reads element in of the plane.
func (w slide) taps(s strip, visit func(tap, first, end, in int)) {
	if slices.ContainsFunc(w, func(span Span) bool { return span.In == 0 }) {
		return // The other axes of an empty input may be of any size.
	}
	span := w[len(w)-1]
	firstTap, _ := span.Taps(s.column + s.length - 1)
	_, endTap := span.Taps(s.column)
	w[:len(w)-1].rows(s.row, func(tapRow, inRow int) {
		for tap := firstTap; tap < endTap; tap++ {
			start := span.Start(s.column) + tap*span.Dilation
			before := func(limit int) int { return min(s.length, max(0, limit-start+span.Stride-1)/span.Stride) }
			if first, end := before(0), before(span.In); first < end {
				visit(tapRow*span.Kernel+tap, first, end, inRow*span.In+start+first*span.Stride)
			}
		}
	})
}

// rows calls visit for each row of the kernel that lies on a row of the input, for a row of the
// output. The slide lacks the last axis.
func (w slide) rows(outRow int, visit func(tapRow, inRow int)) {
	if len(w) == 0 {
		visit(0, 0)
		return
	}
	span := &w[len(w)-1]
	out := outRow % span.Out
	first, end := span.Taps(out)
	w[:len(w)-1].rows(outRow/span.Out, func(tapRow, inRow int) {
		for tap := first; tap < end; tap++ {
			visit(tapRow*span.Kernel+tap, inRow*span.In+span.Start(out)+tap*span.Dilation)
		}
	})
}
