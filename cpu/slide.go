package cpu

import (
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// slider is a window that treats each channel by itself: a depthwise convolution, or a pool.
type slider struct {
	fusion
	image
	set          isa.Set
	fold         isa.Fold
	countPadding bool // in an average
	// cols is the pieces of a row of the output. It is nil if the set sweeps whole rows.
	cols []stretch
}

// band is the operands of some rows of one image.
type band struct {
	in       []float32
	firstRow int // that is in there
	// A depthwise convolution's weights have the channels last.
	weights, bias []float32
}

// stretch is neighbouring outputs along an axis that have the same taps within the input.
type stretch struct {
	first, count     int
	firstTap, endTap int
	paddedTaps       int
}

// stretches cuts an axis into stretches of at most the given length.
func stretches(span ops.Span, most int) []stretch {
	var all []stretch
	for out := range span.Out {
		next := stretch{first: out, count: 1, paddedTaps: span.PaddedTaps(out)}
		next.firstTap, next.endTap = span.Taps(out)
		if i := len(all) - 1; i >= 0 && all[i].count < most &&
			all[i].firstTap == next.firstTap && all[i].endTap == next.endTap && all[i].paddedTaps == next.paddedTaps {
			all[i].count++
		} else {
			all = append(all, next)
		}
	}
	return all
}

// over returns the slider for an image.
func (s slider) over(m image) *slider {
	s.image = m
	return &s
}

// withCols returns a launch that first cuts the rows into pieces, once. A slider has only one.
func (s *slider) withCols(build func() launcher) launcher {
	across, most := s.across, 1+int(taskCycles/s.pixelCycles())
	if s.fold == isa.WeightedSum && across.Dilation == 1 && s.set.SweepsRows(across.Kernel, across.Stride, s.channels) {
		return build()
	}
	return lazily(min(across.Out, 3*across.Kernel+across.Out/most), func() launcher {
		s.cols = stretches(across, most)
		return build()
	})
}

func (s *slider) pixelCycles() float64 {
	return float64(s.down.Kernel*s.across.Kernel) * float64(ceilDiv(s.channels, 8))
}

// launch takes the weights and the bias, if there are any, from parameters.
func (s *slider) launch(parameters func(c *kernel.Context) band) launcher {
	return s.launchBetween(firstOutput, firstInput, parameters)
}

func (s *slider) launchBetween(dst, src func(c *kernel.Context) []float32, parameters func(c *kernel.Context) band) launcher {
	return s.withCols(func() launcher {
		pieces, rowSize := max(len(s.cols), 1), s.across.Out*s.channels
		return spread(s.batch*s.down.Out*pieces, s.pixelCycles()*float64(s.across.Out)/float64(pieces), func(c *kernel.Context, _, first, end int) {
			b := parameters(c)
			for i := first; i < end; i++ {
				row := i / pieces
				b.in = src(c)[s.offset(row/s.down.Out, 0, 0):]
				s.slide(dst(c)[row*rowSize:][:rowSize], &b, row%s.down.Out, i%pieces)
			}
		})
	})
}

// slide computes a piece of the y-th row of the output, which is out.
func (s *slider) slide(out []float32, b *band, y, piece int) {
	firstTap, endTap := s.down.Taps(y)
	in, weights, rowStep := b.in, b.weights, s.offset(0, s.down.Dilation, 0)
	if firstTap < endTap {
		in = in[s.offset(0, s.down.Start(y)-b.firstRow, 0)+firstTap*rowStep:]
		weights = weights[min(len(weights), firstTap*s.across.Kernel*s.channels):]
	}
	if s.cols == nil {
		s.set.SweepRow(isa.Row{
			Pixels: s.across.Out, Channels: s.channels, TapRows: endTap - firstTap, TapCols: s.across.Kernel, Stride: s.across.Stride,
			In: in, Width: s.across.In, RowStep: rowStep, Column: s.across.Start(0), Weights: weights, Bias: b.bias, Clamp: s.clamp(), Out: out,
		})
		s.activate(s.set, isa.Matrix{Data: out}, 1, len(out))
		return
	}
	cols := s.cols[piece]
	run := isa.Run{
		Fold: s.fold, Pixels: cols.count, Channels: s.channels, TapRows: endTap - firstTap, TapCols: cols.endTap - cols.firstTap,
		PixelStep: s.offset(0, 0, s.across.Stride), RowStep: rowStep, ColStep: s.offset(0, 0, s.across.Dilation),
		Out:           isa.Matrix{Data: out[cols.first*s.channels:], Stride: s.channels},
		WeightRowStep: s.across.Kernel * s.channels, Bias: b.bias, Clamp: s.clamp(),
	}
	taps := run.TapRows * run.TapCols
	if taps > 0 {
		run.In = in[s.offset(0, 0, s.across.Start(cols.first))+cols.firstTap*run.ColStep:]
		run.Weights = weights[min(len(weights), cols.firstTap*s.channels):]
	}
	if s.countPadding {
		taps = s.down.PaddedTaps(y) * cols.paddedTaps
	}
	run.Scale = 1 / float32(taps)
	s.set.Slide(run)
	s.activate(s.set, run.Out, 1, cols.count*s.channels)
}
