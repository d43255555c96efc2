package cpu

import (
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// sources is the neighbouring inputs that reach an output of a ConvTranspose without dilation, and the
// tap of the first, counted from the last tap.
type sources struct{ first, count, tap int }

func sourcesOf(span ops.Span, out int) sources {
	at := out + span.Before
	first, end := ceilDiv(max(0, at-span.Kernel+1), span.Stride), min(span.Out, at/span.Stride+1)
	if first >= end {
		return sources{}
	}
	return sources{first, end - first, span.Kernel - 1 - at + first*span.Stride}
}

// comb is outputs of one phase that have the same taps, and the sources of the first.
type comb struct {
	sources
	out, pixels int
}

func combs(span ops.Span, most int) (all []comb) {
	for start := range min(span.Stride, span.In) {
		for out := start; out < span.In; out += span.Stride {
			next := sourcesOf(span, out)
			if i := len(all) - 1; out > start && all[i].pixels < most && all[i].count == next.count && all[i].tap == next.tap {
				all[i].pixels++
			} else {
				all = append(all, comb{next, out, 1})
			}
		}
	}
	return all
}

// depthwise returns the kernel for one filter on each channel. With the taps reversed, both they and
// the inputs go forwards.
func (u *upsampler) depthwise(s site) (*kernel.Kernel, error) {
	reversed := &packing{input: inRight, count: tensor.Shape.Count, pack: func(dst []float32, src *tensor.Tensor) {
		channels, taps := src.Shape[0], src.Shape[2:].Count()
		for i, weight := range floats(src) {
			dst[(taps-1-i%taps)*channels+i/taps] = weight
		}
	}}
	k := s.kernel(func(in []*tensor.Tensor, _ []tensor.Shape) kernel.Work {
		var shared scratch
		x, channels, weights := in[inLeft].Shape, u.groups, reversed.within(&shared, in)
		spans := threeSpans(u.window.Spans(x[1:len(x)-1], in[inRight].Shape[2:]))
		down, across, noBias := spans[1], spans[2], make([]float32, channels)
		cycles := float64(ceilDiv(down.Kernel, down.Stride) * ceilDiv(across.Kernel, across.Stride) * ceilDiv(channels, 8))
		most := 1 + int(taskCycles/cycles)
		launch := lazily(min(across.In, 2*across.Kernel+3*across.Stride+across.In/most), func() launcher {
			cols := combs(across, most)
			return spread(x[0]*down.In*len(cols), cycles*float64(across.In)/float64(len(cols)), func(c *kernel.Context, _, first, end int) {
				for i := first; i < end; i++ {
					row, col := i/len(cols), cols[i%len(cols)]
					rows := sourcesOf(down, row%down.In)
					run := isa.Run{
						Fold: isa.WeightedSum, Pixels: col.pixels, Channels: channels, TapRows: rows.count, TapCols: col.count,
						In:        firstInput(c)[((row/down.In*down.Out+rows.first)*across.Out+col.first)*channels:],
						PixelStep: channels, RowStep: across.Out * channels, ColStep: channels,
						Out:     isa.Matrix{Data: firstOutput(c)[(row*across.In+col.out)*channels:], Stride: across.Stride * channels},
						Weights: weights.in(c)[(rows.tap*across.Kernel+col.tap)*channels:], WeightRowStep: down.Stride * across.Kernel * channels,
						Bias: floatsOr(c.Input(inBias), noBias), Clamp: u.clamp(),
					}
					u.set.Slide(run)
					u.activate(u.set, run.Out, col.pixels, channels)
				}
			})
		})
		return kernel.Work{Scratch: shared.size, Launch: weights.before(launch)}
	})
	return k, s.packInto(k, reversed, "reversed depthwise")
}
