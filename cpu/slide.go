package cpu

import (
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/weights"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// slider is a window that treats each channel by itself: a depthwise convolution, or a pool.
type slider struct {
	fusion
	set          isa.Set
	fold         isa.Fold
	countPadding bool // in an average
	// operands returns the weights, with the channels last, and the bias.
	operands func(c *kernel.Context) (weights, bias []float32)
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

func (s *slider) launch(m image) launcher {
	pixelCycles := float64(m.down.Kernel*m.across.Kernel) * float64(ceilDiv(m.channels, 8))
	cols := stretches(m.across, 1+int(taskCycles/pixelCycles))
	cycles := pixelCycles * float64(m.across.Out) / float64(len(cols))
	return spread(m.batch*m.down.Out*len(cols), cycles, func(c *kernel.Context, _, first, end int) {
		for i := first; i < end; i++ {
			s.slide(c, m, i/len(cols), cols[i%len(cols)])
		}
	})
}

// slide computes a stretch of one output row, which is counted through the batch.
func (s *slider) slide(c *kernel.Context, m image, row int, cols stretch) {
	n, y := row/m.down.Out, row%m.down.Out
	firstTap, endTap := m.down.Taps(y)
	run := isa.Run{
		Fold: s.fold, Pixels: cols.count, Channels: m.channels,
		TapRows: endTap - firstTap, TapCols: cols.endTap - cols.firstTap,
		PixelStep: m.offset(0, 0, m.across.Stride), RowStep: m.offset(0, m.down.Dilation, 0), ColStep: m.offset(0, 0, m.across.Dilation),
		Out:           isa.Matrix{Data: floats(c.Outputs[0])[(row*m.across.Out+cols.first)*m.channels:], Stride: m.channels},
		WeightRowStep: m.across.Kernel * m.channels,
		Clamp:         s.clamp(),
	}
	if s.operands != nil {
		run.Weights, run.Bias = s.operands(c)
	}
	taps := run.TapRows * run.TapCols
	if taps > 0 {
		inRow, inCol := m.down.Start(y)+firstTap*m.down.Dilation, m.across.Start(cols.first)+cols.firstTap*m.across.Dilation
		run.In = floats(c.Inputs[inLeft])[m.offset(n, inRow, inCol):]
		run.Weights = run.Weights[min(len(run.Weights), firstTap*run.WeightRowStep+cols.firstTap*m.channels):]
	}
	if s.countPadding {
		taps = m.down.PaddedTaps(y) * cols.paddedTaps
	}
	run.Scale = 1 / float32(taps)
	s.set.Slide(run)
	s.activate(s.set, run.Out, 1, cols.count*m.channels)
}

func buildPool(s site) (*kernel.Kernel, error) {
	attrs := s.node.Attrs.Reader()
	window := ops.ReadWindow(attrs)
	pool := &slider{set: s.set, fold: isa.ScaledSum, countPadding: attrs.Bool("count_include_pad", false)}
	if s.node.Op == opMaxPool {
		pool.fold = isa.Maximum
	}
	return s.kernel(func(in []*tensor.Tensor, _ []tensor.Shape) kernel.Work {
		return kernel.Work{Launch: pool.launch(imageOf(in[inLeft].Shape, window, window.Kernel))}
	}), nil
}

func buildDepthwise(s site) (*kernel.Kernel, error) {
	window, set, f := ops.ReadWindow(s.node.Attrs.Reader()), s.set, fusionOf(s.node)
	pack := func(dst []byte, filters *tensor.Tensor) {
		channels, taps := filters.Shape[0], filters.Shape[2:].Count()
		set.Transpose(isa.Matrix{Data: tensor.As[float32](dst), Stride: channels}, isa.Matrix{Data: floats(filters), Stride: taps}, channels, taps)
	}
	var packed []byte
	if filters := s.node.Inputs[inRight].Const; filters != nil {
		var err error
		packed, err = s.store.Prepare(filters, weights.Recipe{Name: "depthwise", Version: 1}, len(filters.Data), func(dst []byte) { pack(dst, filters) })
		if err != nil {
			return nil, err
		}
	}
	constant := packed != nil
	return s.productKernel(packed, func(in []*tensor.Tensor, _ tensor.Shape) kernel.Work {
		m := imageOf(in[inLeft].Shape, window, in[inRight].Shape[2:])
		noBias := make([]float32, m.channels)
		depthwise := &slider{fusion: f, set: set, fold: isa.WeightedSum, operands: func(c *kernel.Context) ([]float32, []float32) {
			filters, bias := c.Inputs[inRight].Data, noBias
			if !constant {
				filters = c.Scratch()
			}
			if c.Input(inBias) != nil {
				bias = floats(c.Inputs[inBias])
			}
			return tensor.As[float32](filters), bias
		}}
		if constant {
			return kernel.Work{Launch: depthwise.launch(m)}
		}
		return kernel.Work{Scratch: in[inRight].Size(), Launch: then(func(c *kernel.Context) error {
			pack(c.Scratch(), c.Inputs[inRight])
			return nil
		}, depthwise.launch(m))}
	}), nil
}

// globalPiece is how many pixels a global pool folds at a time. It then folds the pieces, which
// keeps a float32 sum of a large image accurate.
const globalPiece = 256

func buildGlobalPool(s site) (*kernel.Kernel, error) {
	set, fold := s.set, isa.ScaledSum
	if s.node.Op == opGlobalMaxPool {
		fold = isa.Maximum
	}
	return s.kernel(func(in []*tensor.Tensor, _ []tensor.Shape) kernel.Work {
		shape := in[inLeft].Shape
		batch, area, channels := shape[0], shape[1:len(shape)-1].Count(), shape[len(shape)-1]
		pieces := ceilDiv(area, globalPiece)
		reduce := func(dst, src []float32, pixels int, scale float32) {
			set.Slide(isa.Run{
				Fold: fold, Pixels: 1, Channels: channels, TapRows: 1, TapCols: pixels,
				In: src, ColStep: channels, Out: isa.Matrix{Data: dst}, Scale: scale,
			})
		}
		foldPixels := spread(batch*pieces, float64(min(area, globalPiece)*channels)/8, func(c *kernel.Context, _, first, end int) {
			for i := first; i < end; i++ {
				pixel := i % pieces * globalPiece
				src := floats(c.Inputs[inLeft])[(i/pieces*area+pixel)*channels:]
				reduce(tensor.As[float32](c.Scratch())[i*channels:], src, min(globalPiece, area-pixel), 1)
			}
		})
		foldPieces := spread(batch, float64(pieces*channels)/8, func(c *kernel.Context, _, first, end int) {
			for n := first; n < end; n++ {
				reduce(floats(c.Outputs[0])[n*channels:], tensor.As[float32](c.Scratch())[n*pieces*channels:], pieces, 1/float32(area))
			}
		})
		return kernel.Work{Scratch: batch * pieces * channels * floatSize, Launch: then(foldPixels, foldPieces)}
	}), nil
}
