package cuda

import (
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/lower"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register("Softmax", family{lower.IsFloat32, buildSoftmax})
	register("LogSoftmax", family{lower.IsFloat32, buildSoftmax})
}

type softmaxArgs[Over any] struct {
	over      Over
	logarithm int32
}

var (
	softmaxRows  = entry[softmaxArgs[rowsArgs]]{"rows", "softmax_rows"}
	softmaxLines = entry[softmaxArgs[linesArgs]]{"lines", "softmax_lines"}
)

func buildSoftmax(s site) (*kernel.Kernel, error) {
	axes, logarithm, t := ops.ReadSoftmax(s.node.Attrs.Reader(), s.node.Version), flag(s.node.Op == "LogSoftmax"), s.target
	return s.kernel("softmax", func(_ []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		outer, along, inner := axes.Of(out[0])
		l := lines{outer, along, inner, 1}
		if !l.areRows() {
			return t.overLines(l, func(c *kernel.Context, g geometry, args linesArgs) error {
				return softmaxLines.launch(c, g, softmaxArgs[linesArgs]{args, logarithm})
			})
		}
		args, g := l.asRows()
		return kernel.Work{Launch: func(c *kernel.Context) error {
			return softmaxRows.launch(c, g, softmaxArgs[rowsArgs]{args.of(c), logarithm})
		}}
	}), nil
}
