package cpu

import (
	"slices"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/lower"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// buildRowPad serves a Pad that adds zeros to the last axis alone, as to channels, whose rows are short.
func buildRowPad(s site) (*kernel.Kernel, error) {
	before, after := lower.ZerosAdded(s.node)
	last, set := len(before)-1, s.set
	if last < 0 || s.node.Outputs[0].Type != tensor.Float32 || slices.Max(slices.Concat(before[:last], after[:last], []int{0})) > 0 {
		return nil, nil
	}
	return s.kernel(func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		length, padded := in[0].Shape[last], out[0][last]
		return kernel.Work{Launch: spread(out[0].Count()/padded, float64(padded), func(c *kernel.Context, _, first, end int) {
			dst := floats(c.Outputs[0])[first*padded : end*padded]
			clear(dst)
			set.Map(isa.Function{Kind: isa.Copy}, isa.Matrix{Data: dst[before[last]:], Stride: padded},
				isa.Matrix{Data: floats(c.Inputs[0])[first*length:], Stride: length}, end-first, length)
		})}
	}), nil
}
