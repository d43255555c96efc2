package cuda

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

type castArgs struct {
	y, x     pointer
	to, from element
	count    int32
}

var castElements = entry[castArgs]{"cast", "cast"}

func init() {
	const castable = ops.Numbers | ops.Halves | ops.Bools
	register("Cast", family{
		supports: func(n *graph.Node) bool { return castable.Has(n.Inputs[0].Type) && castable.Has(n.Outputs[0].Type) },
		build:    func(s site) (*kernel.Kernel, error) { return casting(s, s.node.Inputs[0].Type), nil },
	})
	register("BitCast", family{
		supports: movable,
		build:    func(s site) (*kernel.Kernel, error) { return casting(s, s.node.Outputs[0].Type), nil },
	})
}

// casting returns the kernel that takes the input to be of the given type.
func casting(s site, t tensor.Type) *kernel.Kernel {
	to, from := elementOf(s.node.Outputs[0].Type), elementOf(t)
	return s.kernel("cast", func(_ []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		count := out[0].Count()
		return kernel.Work{Launch: func(c *kernel.Context) error {
			return castElements.launch(c, inFours(count), castArgs{address(c.Outputs[0]), address(c.Inputs[0]), to, from, int32(count)})
		}}
	})
}
