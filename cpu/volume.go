package cpu

import (
	"slices"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/lower"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// reach is the taps along an axis of the given size. For the k-th of count outputs, each lies k·step
// beyond its start.
type reach struct {
	size, count, step int
	starts            []int
}

// mesh is taps along three axes of a channels-last input.
type mesh struct {
	axes     [3]reach
	channels int
}

func (m *mesh) taps() int {
	return len(m.axes[0].starts) * len(m.axes[1].starts) * len(m.axes[2].starts)
}
func (m *mesh) pixels() int { return m.axes[0].count * m.axes[1].count * m.axes[2].count }

// left returns the left operand for some outputs, which count on through the batch. A piece is as
// long as the zeros of the table.
func (m *mesh) left(t table, x []float32, depth, firstPixel, pixels int) isa.Left {
	if depth == 0 {
		return isa.Left{}
	}
	clear(t.zeros)
	padding, deep, down, across := piece(t.zeros, 0, len(t.zeros)), &m.axes[0], &m.axes[1], &m.axes[2]
	for done, run := 0, 0; done < pixels; done += run {
		row, col := (firstPixel+done)/across.count, (firstPixel+done)%across.count
		plane, entry := row/down.count, done
		run = min(pixels-done, across.count-col)
		for _, z := range deep.starts {
			z += plane % deep.count * deep.step
			for _, y := range down.starts {
				y += row % down.count * down.step
				start, size := ((plane/deep.count*deep.size+z)*down.size+y)*across.size, across.size
				if uint(z) >= uint(deep.size) || uint(y) >= uint(down.size) {
					size = 0
				}
				for _, at := range across.starts {
					pointAlong(t.entries[entry:][:run], x, padding, len(t.zeros), start*m.channels, (at+col*across.step)*m.channels, across.step*m.channels, size*m.channels)
					entry += pixels
				}
			}
		}
	}
	return isa.Left{Taps: m.taps(), Depth: depth, Table: t.entries}
}

// buildAnyConv gives a convolution over three axes its own table of pointers.
func buildAnyConv(s site) (_ *kernel.Kernel, err error) {
	if len(s.node.Inputs[inRight].Shape) != lower.VolumeRank {
		return buildConv(s)
	}
	attrs := s.node.Attrs.Reader()
	window, base := ops.ReadWindow(attrs), product{tuned: s.tuned, fusion: fusionOf(s.node), groups: attrs.Int("group", 1), count: 1}
	var packed []byte
	if weights := s.node.Inputs[inRight].Const; weights != nil && weights.Shape.Count() > 0 {
		if packed, err = s.packFilters(weights, base.groups); err != nil {
			return nil, err
		}
	}
	base.packed = packed != nil
	return s.productKernel(packed, func(in []*tensor.Tensor, _ tensor.Shape) kernel.Work {
		return base.convolveVolume(in[inLeft].Shape, in[inRight].Shape, window)
	}), nil
}

func (p product) convolveVolume(x, weights tensor.Shape, window ops.Window) kernel.Work {
	spans, m := window.Spans(x[1:lower.VolumeRank-1], weights[2:]), &mesh{channels: x[lower.VolumeRank-1]}
	p.right, p.outStride, p.groupStep = filters(weights, p.groups), weights[0], weights[1]
	p.rowFloats = m.channels * spans[0].Kernel * spans[1].Kernel
	p.locate = func(int) (int, int) { return 0, 0 }

	// As in an image, few channels are worth a copy in which the taps along a row are one piece.
	var pad launcher
	var padded int
	source, depth := firstInput, p.right.depth
	rows := image{batch: x[:3].Count(), channels: m.channels, down: singleTaps(1), across: spans[2]}
	if p.groups == 1 && m.channels < fewChannels && rows.across.Dilation == 1 && rows.modestPadding() {
		pad, rows = rows.pad()
		source, padded = scratchFloats, rows.offset(rows.batch, 0, 0)
		spans[2], depth = rows.across, depth*rows.across.Kernel
		spans[2].Kernel = 1
	}
	for axis, span := range spans {
		m.axes[axis] = reach{size: span.In, count: span.Out, step: span.Stride}
		for tap := range span.Kernel {
			m.axes[axis].starts = append(m.axes[axis].starts, span.Start(0)+tap*span.Dilation)
		}
	}
	p.rows, p.tableTaps, p.zeros = x[0]*m.pixels(), m.taps(), p.groups*depth
	p.left = func(c *kernel.Context, t table, _, pixel, pixels int) isa.Left {
		return m.left(t, source(c), depth, pixel, pixels)
	}
	work := p.work()
	if pad != nil {
		work.Scratch, work.Launch = padded*floatSize, then(pad, work.Launch)
	}
	return work
}

// overVolume pools each plane into scratch memory, and then pools across the planes.
func (s slider) overVolume(shape tensor.Shape, window ops.Window) kernel.Work {
	spans, channels := window.Spans(shape[1:lower.VolumeRank-1], window.Kernel), shape[lower.VolumeRank-1]
	area := spans[1].Out * spans[2].Out
	planes := s.over(image{batch: shape[0] * shape[1], channels: channels, down: spans[1], across: spans[2]})
	stack := s.over(image{batch: shape[0], channels: channels, down: spans[0], across: singleTaps(area)})
	return kernel.Work{
		Scratch: planes.batch * area * channels * floatSize,
		Launch:  then(planes.launchBetween(scratchFloats, firstInput, noParameters), stack.launchBetween(firstOutput, scratchFloats, noParameters)),
	}
}

// singleTaps returns the span that leaves an axis as it is.
func singleTaps(size int) ops.Span {
	return ops.Span{In: size, Out: size, Kernel: 1, Stride: 1, Dilation: 1}
}

// threeSpans puts axes of one element before the given ones.
func threeSpans(spans []ops.Span) [3]ops.Span {
	return [3]ops.Span(slices.Concat(slices.Repeat([]ops.Span{singleTaps(1)}, 3-len(spans)), spans))
}

func firstInput(c *kernel.Context) []float32    { return floats(c.Inputs[0]) }
func firstOutput(c *kernel.Context) []float32   { return floats(c.Outputs[0]) }
func scratchFloats(c *kernel.Context) []float32 { return tensor.As[float32](c.Scratch()) }
func noParameters(*kernel.Context) band         { return band{} }
