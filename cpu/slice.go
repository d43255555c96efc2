package cpu

import (
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// longCopy is the bytes of a row that is worth a call of its own.
const longCopy = 32

// buildSlice works out once where a Slice's rows lie, which in a small one takes longer than to copy them.
func buildSlice(s site) (*kernel.Kernel, error) {
	size, source, plain := s.node.Outputs[0].Type.Size(), s.operator.Source, s.operator.Run
	if size == 0 {
		return nil, nil
	}
	return s.kernel(func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		from := source(in, out[0])
		offset, walk := from.Offset, ops.NewWalk(from.Shape, from.Strides)
		length := walk.Length() * size
		if walk.Length() > 1 && walk.Step(0) != 1 || length < longCopy && walk.Rows() > longCopy || length > taskCycles {
			return kernel.Work{Launch: plain}
		}
		return kernel.Work{Launch: spread(walk.Rows(), float64(longCopy+length/8), func(c *kernel.Context, _, first, end int) {
			for row := first; row < end; row++ {
				copy(c.Outputs[0].Data[row*length:][:length], c.Inputs[0].Data[(offset+walk.Offset(0, row))*size:])
			}
		})}
	}), nil
}
