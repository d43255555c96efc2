package cuda

import (
	"math"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

type sequenceArgs struct {
	y                    pointer
	start, delta         uint64
	count, size, isFloat int32
}

var writeSequence = entry[sequenceArgs]{"generate", "sequence"}

func init() {
	register("ConstantOfShape", family{supports: movable, build: buildConstantOfShape})
	register("Range", family{supports: movable, build: buildRange})
}

func buildConstantOfShape(s site) (*kernel.Kernel, error) {
	var bits uint64
	if value := s.node.Attrs.Reader().Tensor("value"); value != nil {
		bits = firstBits(value)
	}
	return generating(s, func([]*tensor.Tensor) sequenceArgs { return sequenceArgs{start: bits} }), nil
}

func buildRange(s site) (*kernel.Kernel, error) {
	isFloat := ops.Floats.Has(s.node.Outputs[0].Type)
	wide := func(t *tensor.Tensor) uint64 {
		if isFloat {
			return math.Float64bits(tensor.Widen[float64](t)[0])
		}
		return firstBits(t)
	}
	return generating(s, func(in []*tensor.Tensor) sequenceArgs {
		return sequenceArgs{start: wide(in[0]), delta: wide(in[2]), isFloat: flag(isFloat)}
	}), nil
}

func generating(s site, sequence func(in []*tensor.Tensor) sequenceArgs) *kernel.Kernel {
	size := s.node.Outputs[0].Type.Size()
	return s.kernel("sequence", func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		prepared, count := sequence(in), out[0].Count()
		prepared.count, prepared.size = int32(count), int32(size)
		return kernel.Work{Launch: func(c *kernel.Context) error {
			args := prepared
			args.y = address(c.Outputs[0])
			return writeSequence.launch(c, inFours(count), args)
		}}
	})
}
