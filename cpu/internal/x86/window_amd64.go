package x86

import "github.com/plait-runtime/plait/cpu/internal/isa"

var slideByFold = [...]func(
	out, in, weights, bias *float32,
	pixels, channels, tapRows, tapCols, outStride, pixelStep, rowStep, colStep, weightRowStep int,
	low, high, scale float32,
){isa.WeightedSum: slideWeightedSum, isa.ScaledSum: slideScaledSum, isa.Maximum: slideMaximum}

func (set) Slide(r isa.Run) {
	var in, weights, bias int
	if r.TapRows > 0 && r.TapCols > 0 {
		in = (r.Pixels-1)*r.PixelStep + (r.TapRows-1)*r.RowStep + (r.TapCols-1)*r.ColStep + r.Channels
		weights = (r.TapRows-1)*r.WeightRowStep + (r.TapCols-1)*r.Out.Stride + r.Channels
	}
	if bias = r.Channels; r.Fold != isa.WeightedSum {
		weights, bias = 0, 0
	}
	slideByFold[r.Fold](
		matrix(r.Out, r.Pixels, r.Channels), first(r.In, in), first(r.Weights, weights), first(r.Bias, bias),
		r.Pixels, r.Channels, r.TapRows, r.TapCols, r.Out.Stride*elementSize,
		r.PixelStep*elementSize, r.RowStep*elementSize, r.ColStep*elementSize, r.WeightRowStep*elementSize,
		r.Clamp.Min, r.Clamp.Max, r.Scale)
}

// sweeps holds the kernels by the width of the window, and the stride.
type sweeps [8][3]func(
	out, in, weights, bias *float32, pixels, channels, tapRows, column, width, pixelStep, rowStep, clamps int, low, high float32,
)

func (s set) SweepsRows(tapCols, stride, channels int) bool {
	return tapCols < len(s.sweeps) && stride <= 2 && s.sweeps[tapCols][stride] != nil && channels >= lanes
}

func (s set) SweepRow(r isa.Row) {
	var in int
	if r.TapRows > 0 {
		in = (r.TapRows-1)*r.RowStep + r.Width*r.Channels
	}
	s.forChannels(r.Channels).sweeps[r.TapCols][r.Stride](
		first(r.Out, r.Pixels*r.Channels), first(r.In, in), first(r.Weights, r.TapRows*r.TapCols*r.Channels), first(r.Bias, r.Channels),
		r.Pixels, r.Channels, r.TapRows, r.Column, r.Width, r.Channels*elementSize, r.RowStep*elementSize,
		clamps(r.Clamp), r.Clamp.Min, r.Clamp.Max)
}
