package cuda

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

type quantizeArgs struct {
	y, x, scales, zeros                   pointer
	code                                  element
	count                                 int32
	inner, along, block                   divisor
	innerStride, blockStride, outerStride int32
	lowest, highest                       float32
}

var (
	quantize   = entry[quantizeArgs]{"quantize", "quantize"}
	dequantize = entry[quantizeArgs]{"quantize", "dequantize"}
)

func init() {
	const codes = ops.Bytes | 1<<tensor.Int16 | 1<<tensor.Uint16
	register("QuantizeLinear", family{
		supports: func(n *graph.Node) bool {
			precision := tensor.Type(n.Attrs.Reader().Int("precision", 0))
			return n.Inputs[0].Type == tensor.Float32 && n.Inputs[1].Type == tensor.Float32 && codes.Has(n.Outputs[0].Type) &&
				(precision == 0 || precision == tensor.Float32)
		},
		build: func(s site) (*kernel.Kernel, error) { return quantizing(s, quantize, s.node.Outputs[0].Type), nil },
	})
	register("DequantizeLinear", family{
		supports: func(n *graph.Node) bool {
			return (codes | 1<<tensor.Int32).Has(n.Inputs[0].Type) && n.Inputs[1].Type == tensor.Float32 && n.Outputs[0].Type == tensor.Float32
		},
		build: func(s site) (*kernel.Kernel, error) { return quantizing(s, dequantize, s.node.Inputs[0].Type), nil },
	})
}

// quantizing returns the kernel that converts between floats and codes, in the direction of its entry.
func quantizing(s site, run entry[quantizeArgs], code tensor.Type) *kernel.Kernel {
	g := ops.ReadGranularity(s.node.Attrs.Reader())
	lowest, highest := ops.CodeRange(code)
	return s.kernel(run.name, func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		count := out[0].Count()
		prepared := quantizeArgs{code: elementOf(code), count: int32(count), lowest: float32(lowest), highest: float32(highest)}
		if scales := in[1].Shape; scales.Count() != 1 {
			_, along, inner := ops.Around(out[0], g.Axis)
			prepared.inner, prepared.along, prepared.block = divisorOf(inner), divisorOf(along), divisorOf(min(max(g.Block, 1), along))
			prepared.blockStride = 1
			if g.Block > 0 {
				_, blocks, _ := ops.Around(scales, g.Axis)
				prepared.innerStride, prepared.blockStride, prepared.outerStride = 1, int32(inner), int32(blocks*inner)
			}
		}
		return kernel.Work{Launch: func(c *kernel.Context) error {
			args := prepared
			args.y, args.x, args.scales, args.zeros = address(c.Outputs[0]), address(c.Inputs[0]), address(c.Inputs[1]), address(c.Input(2))
			return run.launch(c, inFours(count), args)
		}}
	})
}
