package cpu

import (
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// usualSide is taken for a side of an image that only a run can tell.
const usualSide = 28

// image is a batch of channels-last images under a window. A signal is an image of one row.
type image struct {
	batch, channels int
	down, across    ops.Span
}

func imageOf(shape tensor.Shape, window ops.Window, kernel tensor.Shape) image {
	last := len(shape) - 1
	spans := window.Spans(shape[1:last], kernel)
	m := image{batch: shape[0], channels: shape[last], across: spans[len(spans)-1], down: spans[0]}
	if len(spans) == 1 {
		m.down = singleTaps(1)
	}
	return m
}

// offset returns where a pixel of the input starts.
func (m *image) offset(n, y, x int) int { return ((n*m.down.In+y)*m.across.In + x) * m.channels }

func (m *image) padded() bool { return m.down.Before+m.down.After+m.across.Before+m.across.After > 0 }

// modestPadding reports whether the padding is too little for a copy that has it to be much larger.
func (m *image) modestPadding() bool {
	return m.down.Before+m.down.After < 2*m.down.Kernel && m.across.Before+m.across.After < 2*m.across.Kernel
}

// pointwise reports whether each output pixel reads the input pixel of the same number, and no other.
func (m *image) pointwise() bool {
	same := func(s ops.Span) bool { return s.Kernel == 1 && s.Stride == 1 && s.In == s.Out && s.Before == 0 }
	return same(m.down) && same(m.across)
}

// pad returns the launch that copies the input to scratch memory with zeros around it, and that copy.
func (m image) pad() (launcher, image) {
	padded := m
	for _, s := range []*ops.Span{&padded.down, &padded.across} {
		s.In, s.Before, s.After = s.Before+s.In+s.After, 0, 0
	}
	before, length, pitch := m.offset(0, 0, m.across.Before), m.offset(0, 1, 0), padded.offset(0, 1, 0)
	return spread(m.batch*padded.down.In, float64(pitch)/4, func(c *kernel.Context, _, first, end int) {
		for row := first; row < end; row++ {
			dst, n, y := tensor.As[float32](c.Scratch())[row*pitch:][:pitch], row/padded.down.In, row%padded.down.In-m.down.Before
			if y < 0 || y >= m.down.In {
				clear(dst)
				continue
			}
			clear(dst[:before])
			copy(dst[before:], floats(c.Inputs[inLeft])[m.offset(n, y, 0):][:length])
			clear(dst[before+length:])
		}
	}), padded
}

// evenly returns the pieces of some output pixels of a signal without a table, if none lies in the padding.
func (m *image) evenly(x []float32, depth, firstPixel, pixels int) (isa.Left, bool) {
	across, col := &m.across, firstPixel%m.across.Out
	last := across.Start(col+pixels-1) + (across.Kernel-1)*across.Dilation
	if m.down != singleTaps(1) || col+pixels > across.Out || across.Start(col) < 0 || last >= across.In {
		return isa.Left{}, false
	}
	left := isa.Left{
		Taps: across.Kernel, Depth: depth, Data: x[m.offset(firstPixel/across.Out, 0, across.Start(col)):],
		Stride: m.offset(0, 0, across.Stride), TapStep: m.offset(0, 0, across.Dilation),
	}
	if left.TapStep == depth {
		left.Taps, left.Depth = 1, depth*across.Kernel
	}
	return left, true
}

// point fills the table for some output pixels, with pieces of x of the given depth.
func (m *image) point(t table, x []float32, depth, firstPixel, pixels int) {
	clear(t.zeros)
	padding := piece(t.zeros, 0, depth)
	step := m.offset(0, 0, m.across.Stride)
	for done, run := 0, 0; done < pixels; done += run {
		row, col := (firstPixel+done)/m.across.Out, (firstPixel+done)%m.across.Out
		run = min(pixels-done, m.across.Out-col)
		n, top, left, entry := row/m.down.Out, m.down.Start(row%m.down.Out), m.across.Start(col), done
		for i := range m.down.Kernel {
			y, width := top+i*m.down.Dilation, m.across.In*m.channels
			start := (n*m.down.In + y) * width
			if uint(y) >= uint(m.down.In) {
				width = 0
			}
			for j := range m.across.Kernel {
				pointAlong(t.entries[entry:][:run], x, padding, depth, start, (left+j*m.across.Dilation)*m.channels, step, width)
				entry += pixels
			}
		}
	}
}

// pointAlong fills entries with pieces that lie a step apart from at on, in the row of x that has the
// given start and width, and with the padding beyond that.
func pointAlong(entries []uintptr, x []float32, padding uintptr, depth, start, at, step, width int) {
	first, end := 0, len(entries)
	for ; first < end && at < 0; first, at = first+1, at+step {
		entries[first] = padding
	}
	for ; first < end && at+(end-1-first)*step >= width; end-- {
		entries[end-1] = padding
	}
	if first < end {
		pointEvenly(entries[first:end], x, start+at, step, depth)
	}
}

// pointEvenly fills some entries with pieces of x that lie a step apart.
func pointEvenly(entries []uintptr, x []float32, start, step, depth int) {
	address := piece(x, start, (len(entries)-1)*step+depth)
	for i := range entries {
		entries[i] = address
		address += uintptr(step * floatSize)
	}
}
