package cpu

import (
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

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
		m.down = ops.Span{In: 1, Out: 1, Kernel: 1, Stride: 1, Dilation: 1}
	}
	return m
}

// offset returns where a pixel of the input starts.
func (m image) offset(n, y, x int) int { return ((n*m.down.In+y)*m.across.In + x) * m.channels }

// filters returns one group of a convolution's weights as the right operand of a product.
func filters(weights tensor.Shape, groups int) factor {
	taps := weights[2:].Count()
	return factor{taps: taps, depth: weights[1], cols: weights[0] / groups, tapStep: 1, depthStep: taps, colStep: weights[1] * taps}
}

func buildConv(s site) (_ *kernel.Kernel, err error) {
	attrs := s.node.Attrs.Reader()
	window := ops.ReadWindow(attrs)
	base := product{tuned: s.tuned, fusion: fusionOf(s.node), count: attrs.Int("group", 1)}
	var packed []byte
	if weights := s.node.Inputs[inRight].Const; weights != nil && weights.Shape.Count() > 0 {
		f := filters(weights.Shape, base.count)
		if packed, err = s.packConstant(weights, f, base.count, f.cols*f.colStep); err != nil {
			return nil, err
		}
	}
	base.packed = packed != nil
	return s.productKernel(packed, func(in []*tensor.Tensor, _ tensor.Shape) kernel.Work {
		return base.convolve(imageOf(in[inLeft].Shape, window, in[inRight].Shape[2:]), in[inRight].Shape)
	}), nil
}

// fewChannels is too few for the microkernel to get going on between one tap and the next.
const fewChannels = 16

// convolve returns the work of a convolution: a product for each group, with a row for each pixel.
func (p product) convolve(m image, weights tensor.Shape) kernel.Work {
	p.right, p.rows, p.outStride = filters(weights, p.count), m.batch*m.down.Out*m.across.Out, weights[0]
	p.locate = func(group int) (int, int, int) {
		first := group * p.right.cols
		return first * p.right.colStep, first, first
	}
	p.depth = p.right.depth
	p.rowFloats = p.depth * min(m.down.Kernel, m.down.Stride+1) * min(m.across.Kernel, m.across.Stride)

	// The taps along a row are one piece of memory, unless padding comes between them. With few
	// channels, that is worth a copy of the input that has the padding in it.
	source := func(c *kernel.Context) []float32 { return floats(c.Inputs[inLeft]) }
	var pad launcher
	var paddedSize int
	padding := m.across.Before + m.across.After
	if p.count == 1 && m.across.Dilation == 1 && (padding == 0 || m.channels < fewChannels && padding < 2*m.across.Kernel) {
		if padding > 0 {
			pad = m.padRows()
			m.across.In, m.across.Before = m.across.In+padding, 0
			paddedSize = m.offset(m.batch, 0, 0) * floatSize
			source = func(c *kernel.Context) []float32 { return tensor.As[float32](c.Scratch()) }
		}
		p.depth, m.across.Kernel = p.depth*m.across.Kernel, 1
	}
	if p.depth > 0 {
		p.taps = m.down.Kernel * m.across.Kernel
	}
	p.point = func(c *kernel.Context, t table, group, firstPixel, pixels int) {
		if p.taps > 0 {
			m.point(t, source(c), group*p.right.depth, p.depth, firstPixel, pixels)
		}
	}

	work := p.work()
	if pad != nil {
		work.Scratch, work.Launch = paddedSize, then(pad, work.Launch)
	}
	return work
}

// padRows returns the launch that copies the input to scratch memory, with zeros beside each row.
func (m image) padRows() launcher {
	before, length, after := m.across.Before*m.channels, m.across.In*m.channels, m.across.After*m.channels
	return spread(m.batch*m.down.In, float64(length)/4, func(c *kernel.Context, _, first, end int) {
		for row := first; row < end; row++ {
			padded := tensor.As[float32](c.Scratch())[row*(before+length+after):]
			clear(padded[:before])
			copy(padded[before:], floats(c.Inputs[inLeft])[row*length:][:length])
			clear(padded[before+length:][:after])
		}
	})
}

// point fills the table for some output pixels, with pieces of x that start at the given channel.
func (m image) point(t table, x []float32, channel, depth, firstPixel, pixels int) {
	clear(t.zeros)
	padding := piece(t.zeros, 0, depth)
	n, row, col := firstPixel/m.across.Out/m.down.Out, firstPixel/m.across.Out%m.down.Out, firstPixel%m.across.Out
	for pixel := range pixels {
		entries, tap := t.row(pixel), 0
		for i, inRow := 0, m.down.Start(row); i < m.down.Kernel; i, inRow = i+1, inRow+m.down.Dilation {
			for j, inCol := 0, m.across.Start(col); j < m.across.Kernel; j, inCol = j+1, inCol+m.across.Dilation {
				if uint(inRow) < uint(m.down.In) && uint(inCol) < uint(m.across.In) {
					entries[tap] = piece(x, m.offset(n, inRow, inCol)+channel, depth)
				} else {
					entries[tap] = padding
				}
				tap += isa.TileRows
			}
		}
		if col++; col == m.across.Out {
			if col, row = 0, row+1; row == m.down.Out {
				row, n = 0, n+1
			}
		}
	}
}
