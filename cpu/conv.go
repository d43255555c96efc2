package cpu

import (
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// filters returns one group of a convolution's weights as the right operand of a product.
func filters(weights tensor.Shape, groups int) factor {
	taps := weights[2:].Count()
	return factor{taps: taps, depth: weights[1], cols: weights[0] / groups, tapStep: 1, depthStep: taps, colStep: weights[1] * taps}
}

func buildConv(s site) (_ *kernel.Kernel, err error) {
	attrs := s.node.Attrs.Reader()
	window := ops.ReadWindow(attrs)
	base := product{tuned: s.tuned, fusion: fusionOf(s.node), groups: attrs.Int("group", 1)}
	var packed []byte
	if weights := s.node.Inputs[inRight].Const; weights != nil && weights.Shape.Count() > 0 {
		if k, err := buildWinograd(s, base, window); k != nil || err != nil {
			return k, err
		}
		if packed, err = s.packFilters(weights, base.groups); err != nil {
			return nil, err
		}
	}
	base.packed = packed != nil
	return s.productKernel(packed, func(in []*tensor.Tensor, _ tensor.Shape) kernel.Work {
		return base.convolve(imageOf(in[inLeft].Shape, window, in[inRight].Shape[2:]), filters(in[inRight].Shape, base.groups))
	}), nil
}

func (s site) packFilters(weights *tensor.Tensor, groups int) ([]byte, error) {
	f := filters(weights.Shape, groups)
	return s.packConstant(weights, f, groups, f.cols*f.colStep)
}

const (
	// fewChannels is too few for the microkernel to get going on between one tap and the next.
	fewChannels = 16
	// longRow is enough pixels for a row of the output to be a product of its own.
	longRow = 8 * isa.TileRows
)

// convolve returns the work of a convolution: a product that has a row for each pixel.
func (p product) convolve(m image, right factor) kernel.Work {
	p.right, p.groupStep, p.outStride = right, right.depth, p.groups*right.cols
	p.count, p.rows = 1, m.batch*m.down.Out*m.across.Out
	p.rowFloats = m.channels * min(m.down.Kernel, m.down.Stride+1) * min(m.across.Kernel, m.across.Stride)
	p.locate = func(index int) (int, int) { return 0, index * p.rows * p.outStride }

	// The taps along a row are one piece of memory, unless padding comes between them. With few
	// channels, that is worth a copy of the input that has the padding in it.
	source := func(c *kernel.Context) []float32 { return floats(c.Inputs[inLeft]) }
	var pad launcher
	depth, joins := right.depth, p.groups == 1 && m.across.Dilation == 1
	if joins && m.padded() && m.channels < fewChannels && m.modestPadding() {
		pad, m = m.pad()
		source = func(c *kernel.Context) []float32 { return tensor.As[float32](c.Scratch()) }
	}
	if joins && m.across.Before+m.across.After == 0 {
		depth, m.across.Kernel = depth*m.across.Kernel, 1
	}

	// Without padding, the pieces are evenly spaced along each row of the output, and need no table.
	even := isa.Left{Taps: m.down.Kernel, Depth: depth, Stride: m.offset(0, 0, m.across.Stride), TapStep: m.offset(0, m.down.Dilation, 0)}
	switch spaced := !m.padded() && m.across.Kernel == 1; {
	case depth == 0:
		p.left = func(*kernel.Context, table, int, int, int) isa.Left { return isa.Left{} }
	case spaced && m.pointwise():
		p.left = func(c *kernel.Context, _ table, _, pixel, _ int) isa.Left {
			return isa.Dense(isa.Matrix{Data: source(c)[pixel*m.channels:], Stride: m.channels}, depth)
		}
	case spaced && (m.across.Out >= longRow || m.across.Out == p.rows):
		p.count, p.rows = m.batch*m.down.Out, m.across.Out
		p.left = func(c *kernel.Context, _ table, row, pixel, _ int) isa.Left {
			left := even
			left.Data = source(c)[m.offset(row/m.down.Out, m.down.Start(row%m.down.Out), m.across.Start(pixel)):]
			return left
		}
	default:
		p.tableTaps, p.zeros = m.down.Kernel*m.across.Kernel, p.groups*depth
		p.left = func(c *kernel.Context, t table, _, pixel, pixels int) isa.Left {
			if left, ok := m.evenly(source(c), depth, pixel, pixels); ok {
				return left
			}
			m.point(t, source(c), p.zeros, pixel, pixels)
			return isa.Left{Taps: p.tableTaps, Depth: depth, Table: t.entries}
		}
	}

	work := p.work()
	if pad != nil {
		work.Scratch, work.Launch = m.offset(m.batch, 0, 0)*floatSize, then(pad, work.Launch)
	}
	return work
}
