package cpu

import (
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// In a step of a streaming model, each layer makes a single row of its whole input. Its sums take less
// time than cutting it into blocks or bands would, so it has microkernels that take it as it lies.

// mostStepProducts leaves a layer that is worth sharing among threads to the usual kernels.
const mostStepProducts = 2 * shareCycles * sumsPerCycle

// isStep reports whether there is one window, and it is the whole input.
func (m *image) isStep() bool {
	whole := func(s ops.Span) bool { return s.Out == 1 && s.Kernel == s.In && s.Dilation == 1 && s.Before == 0 }
	return m.batch == 1 && whole(m.down) && whole(m.across)
}

// takesSteps reports whether step serves the weights.
func (q *integerProduct) takesSteps() bool {
	return q.groups == 1 && !q.shifted && q.panels*q.panelSize*floatSize <= mostStepProducts
}

func (q *integerProduct) step() kernel.Work {
	return q.stepWork(q.set, q.codes.cols, isa.Int32, func(c *kernel.Context, sums []float32) {
		q.set.MultiplyStep(sums, floats(c.Inputs[inLeft]), floats(c.Inputs[inRight]))
	})
}

// isDepthwiseStep is isStep for the channels that depthwiseStep serves.
func (m *image) isDepthwiseStep() bool {
	return m.isStep() && m.channels%isa.StepGrain == 0 && m.offset(1, 0, 0) <= mostStepProducts
}

func (r *recoding) depthwiseStep(set isa.Set, channels int) kernel.Work {
	return r.stepWork(set, channels, isa.Whole, func(c *kernel.Context, sums []float32) {
		x, weights := c.Inputs[inLeft], floats(c.Inputs[inRight])[channels:] // after the bias
		set.WeighStep(sums, weights, formats[x.Type], x.Data, r.leftZero)
	})
}

// stepWork returns the work that has a row of sums made, and recodes it.
func (r *recoding) stepWork(set isa.Set, cols int, format isa.Format, sum func(c *kernel.Context, sums []float32)) kernel.Work {
	count, row := roundUp(cols, isa.StepGrain), &area{rows: 1, cols: cols}
	return kernel.Work{Scratch: (count + recodeFloats) * floatSize, Launch: func(c *kernel.Context) error {
		memory := tensor.As[float32](c.Memory)
		sum(c, memory[:count])
		r.apply(set, c, memory[count:], &isa.Elements{Format: format, Data: c.Memory}, row)
		return nil
	}}
}
