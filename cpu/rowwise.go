package cpu

import (
	"slices"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// overRows returns the work that applies a microkernel to dense rows of the given length.
func overRows(shape tensor.Shape, length int, cycles float64, apply func(c *kernel.Context, dst, src []float32)) kernel.Work {
	const rowCycles = 60 // in folding the lanes together
	return kernel.Work{Launch: spread(shape.Count()/length, rowCycles+cycles*float64(length), func(c *kernel.Context, _, first, end int) {
		apply(c, floats(c.Outputs[0])[first*length:end*length], floats(c.Inputs[0])[first*length:end*length])
	})}
}

func buildSoftmax(s site) (*kernel.Kernel, error) {
	rows, set, logarithm := ops.ReadSoftmax(s.node.Attrs.Reader(), s.node.Version), s.set, s.node.Op == "LogSoftmax"
	k := s.kernel(func(_ []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		outer, length, step := rows.Of(out[0])
		if step != 1 || logarithm {
			return softmaxByPasses(threeAxes{outer, length, step}.blocks(set, length), logarithm)
		}
		return overRows(out[0], length, 1.5, func(_ *kernel.Context, dst, src []float32) {
			set.Softmax(isa.Matrix{Data: dst, Stride: length}, isa.Matrix{Data: src, Stride: length}, len(src)/length, length)
		})
	})
	k.InPlace = []int{0}
	return k, nil
}

// softmaxByPasses serves lines in either direction.
func softmaxByPasses(all blocks, logarithm bool) kernel.Work {
	var own scratch
	figures, powers := reserve[float32](&own, all.width), reserve[float32](&own, all.width*all.piece)
	launch := all.each(2, func(c *kernel.Context, worker int, b block) {
		x, y, figure := b.in(firstInput(c)), b.in(firstOutput(c)), figures.in(c.WorkerScratch(worker))
		dense := isa.Matrix{Data: powers.in(c.WorkerScratch(worker)), Stride: b.cols}
		b.reduce(isa.Greatest, figure, x, 1)
		b.combine(isa.Sub, dense, x, figure)
		if logarithm {
			b.set.Map(isa.Function{Kind: isa.Copy}, y, dense, b.rows, b.cols)
		}
		b.set.Map(isa.Function{Kind: isa.Exp}, dense, dense, 1, b.rows*b.cols)
		b.reduce(isa.Sum, figure, dense, 1)
		if sums := (isa.Matrix{Data: figure}); logarithm {
			b.set.Map(isa.Function{Kind: isa.Log}, sums, sums, 1, b.count())
			b.combine(isa.Sub, y, y, figure)
		} else {
			b.combine(isa.Div, y, dense, figure)
		}
	})
	return kernel.Work{WorkerScratch: own.size, Launch: launch}
}

func buildNormalization(s site) (*kernel.Kernel, error) {
	attrs, set, plain := s.node.Attrs.Reader(), s.set, s.operator.Run
	axis := attrs.Int("axis", -1)
	norm := isa.Norm{Epsilon: attrs.Float("epsilon", 1e-5), Center: s.node.Op == "LayerNormalization"}
	k := s.kernel(func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		first, _ := ops.Axis(axis, len(out[0]))
		row := out[0][first:]
		if slices.ContainsFunc(in[1:], func(parameter *tensor.Tensor) bool {
			return parameter.Shape.Count() != row.Count() || parameter.Shape[max(0, len(parameter.Shape)-len(row)):].Count() != row.Count()
		}) {
			return kernel.Work{Launch: plain} // The scale or the bias is broadcast in some other way.
		}
		return overRows(out[0], row.Count(), 0.5, func(c *kernel.Context, dst, src []float32) {
			n := norm
			n.Scale, n.Bias = floats(c.Inputs[1]), floats(c.Input(2))
			set.Normalize(dst, src, n)
		})
	})
	k.InPlace = []int{0}
	return k, nil
}
