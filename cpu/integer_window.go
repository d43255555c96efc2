package cpu

import (
	"fmt"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/weights"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// Depthwise convolutions and pools of integers run on the float microkernels, a band of rows at a
// time. Those are as fast as any for integers, and exact for sums of up to exactTaps products.
const exactTaps = 1 << 24 / (255 * 255)

// leastBandRows keeps down how often the input rows that two bands share are converted twice.
const leastBandRows = 4

func buildIntegerMaxPool(s site) (*kernel.Kernel, error) {
	window, r, pool := ops.ReadWindow(s.node.Attrs.Reader()), recodingOf(s.node), slider{set: s.set, fold: isa.Maximum}
	threads := s.threads
	return s.codedKernel(func(in []*tensor.Tensor, _ tensor.Shape) kernel.Work {
		return pool.over(imageOf(in[inLeft].Shape, window, window.Kernel)).overIntegers(&r, isa.Float, threads)
	}), nil
}

func buildIntegerDepthwise(s site) (*kernel.Kernel, error) {
	window, r, depthwise := ops.ReadWindow(s.node.Attrs.Reader()), recodingOf(s.node), slider{set: s.set, fold: isa.WeightedSum}
	threads := s.threads
	k := s.codedKernel(func(in []*tensor.Tensor, _ tensor.Shape) kernel.Work {
		m := imageOf(in[inLeft].Shape, window, in[inRight].Shape[2:])
		if m.isDepthwiseStep() {
			return r.depthwiseStep(depthwise.set, m.channels)
		}
		return depthwise.over(m).overIntegers(&r, isa.Whole, threads)
	})
	codes := s.node.Inputs[inRight].Const
	zeros := &tensor.Tensor{Type: codes.Type, Data: []byte{middleCode(codes.Type)}}
	if v := s.node.Input(inRightZeros); v != nil {
		zeros = v.Const
	}
	channels, taps := codes.Shape[0], codes.Shape[2:].Count()
	recipe := weights.Recipe{Name: fmt.Sprintf("depthwise levels %x", zeros.Data), Version: 1}
	packed, err := s.store.Prepare(codes, recipe, (1+taps)*channels*floatSize, func(dst []byte) {
		levels := tensor.As[float32](dst)[channels:] // after a bias of 0
		for i := range codes.Data {
			levels[i%taps*channels+i/taps] = float32(codeAt(codes, i) - codeAt(zeros, i/taps%len(zeros.Data)))
		}
	})
	k.Packed = map[int][]byte{inRight: packed}
	return k, err
}

// overIntegers returns the work that slides over integers, and recodes results of the given format.
func (s *slider) overIntegers(r *recoding, results isa.Format, threads int) kernel.Work {
	inRow, outRow := s.offset(0, 1, 0), s.across.Out*s.channels
	height := max(leastBandRows, blockFloats/2/(s.down.Stride*inRow+1))
	bands := partitionOf(s.down.Out, 1, ceilDiv(s.down.Out, height))
	if s.down.Out >= leastBandRows*threads/2 {
		bands = bands.into(roundUp(bands.parts, threads))
	}
	reach := func(rows int) int { return (rows-1)*s.down.Stride + (s.down.Kernel-1)*s.down.Dilation + 1 }
	together := min(bands.most(), ceilDiv(chainBlock, outRow)) // rows that are recoded at once
	var own scratch
	inputs, outputs := reserve[float32](&own, min(s.down.In, reach(bands.most()))*inRow), reserve[float32](&own, together*outRow)
	spare := reserve[float32](&own, recodeFloats)
	cycles := float64(bands.most()) * (s.pixelCycles()*float64(s.across.Out) + recodeCycles*float64(outRow))
	launch := spread(s.batch*bands.parts, cycles, func(c *kernel.Context, worker, first, end int) {
		memory := c.WorkerScratch(worker)
		b, out := band{in: inputs.in(memory)}, outputs.in(memory)
		sums := elementsIn(out, results, s.channels)
		if packed := floats(c.Input(inRight)); packed != nil {
			b.bias, b.weights = packed[:s.channels], packed[s.channels:]
		}
		for i := first; i < end; i++ {
			n, rows := i/bands.parts, bands.part(i%bands.parts)
			b.firstRow = max(0, s.down.Start(rows.first))
			if count := min(s.down.In, s.down.Start(rows.first)+reach(rows.size())) - b.firstRow; count > 0 {
				s.set.Convert(isa.Conversion{
					Rows: 1, Cols: count * inRow, From: isa.Coding{Zero: r.leftZero, Scale: 1},
					Dst: elementsIn(b.in, isa.Float, 0), Src: elementsOf(c.Inputs[inLeft], s.offset(n, b.firstRow, 0), 0),
				})
			}
			for y := rows.first; y < rows.end; y += together {
				count := min(together, rows.end-y)
				for row := range count {
					for piece := range max(len(s.cols), 1) {
						s.slide(out[row*outRow:][:outRow], &b, y+row, piece)
					}
				}
				a := &area{first: (n*s.down.Out + y) * outRow, stride: s.channels, rows: count * s.across.Out, cols: s.channels}
				r.apply(s.set, c, spare.in(memory), &sums, a)
			}
		}
	})
	return kernel.Work{WorkerScratch: own.size, Launch: s.withCols(func() launcher { return launch })}
}
