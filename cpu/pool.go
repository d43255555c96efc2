package cpu

import (
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

func buildPool(s site) (*kernel.Kernel, error) {
	attrs := s.node.Attrs.Reader()
	window := ops.ReadWindow(attrs)
	pool := slider{set: s.set, fold: isa.ScaledSum, countPadding: attrs.Bool("count_include_pad", false)}
	if s.node.Op == opMaxPool {
		pool.fold = isa.Maximum
	}
	return s.kernel(func(in []*tensor.Tensor, _ []tensor.Shape) kernel.Work {
		if len(in[inLeft].Shape) == volumeRank {
			return pool.overVolume(in[inLeft].Shape, window)
		}
		return kernel.Work{Launch: pool.over(imageOf(in[inLeft].Shape, window, window.Kernel)).launch(noParameters)}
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
