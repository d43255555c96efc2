package cuda

import (
	"maps"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/lower"
	"github.com/plait-runtime/plait/core/tensor"
)

type unaryArgs struct {
	y, x     pointer
	count    int32
	function activation
}

var (
	unaryActivation = entry[unaryArgs]{"unary", "unary_activation"}
	unaryRare       = entry[unaryArgs]{"unary", "unary_rare"}
)

// rareFunctions is those that no product fuses, in the order of Rare in kernels/unary.cu.
var rareFunctions = []graph.Op{
	"Sign", "Softsign", "Celu", "ThresholdedRelu", "Shrink", "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Asinh", "Acosh", "Atanh",
}

// Some operators are a unary function of floats, or with constant inputs, and are else arithmetic.
func init() {
	elementwise := family{
		supports: func(n *graph.Node) bool { return isUnary(n) || isArithmetic(n) },
		build: func(s site) (*kernel.Kernel, error) {
			if isUnary(s.node) {
				return buildUnary(s)
			}
			return buildArithmetic(s)
		},
	}
	for _, op := range slices.Concat(functions[1:], []graph.Op{"Selu"}, rareFunctions, slices.Collect(maps.Keys(expressions))) {
		register(op, elementwise)
	}
}

func isUnary(n *graph.Node) bool {
	return n.Inputs[0].Type == tensor.Float32 && (lower.ActivationOf(n).Op != "" || slices.Contains(rareFunctions, n.Op))
}

func buildUnary(s site) (*kernel.Kernel, error) {
	run, function := unaryActivation, activationOf(lower.ActivationOf(s.node))
	if rare := slices.Index(rareFunctions, s.node.Op); rare >= 0 {
		attrs := s.node.Attrs.Reader()
		run, function = unaryRare, activation{kind: int32(rare), a: attrs.Float("alpha", 1)}
		if s.node.Op == "Shrink" {
			function.a, function.b = attrs.Float("lambd", 0.5), attrs.Float("bias", 0)
		}
	}
	return s.kernel("unary", func(_ []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		count := out[0].Count()
		return kernel.Work{Launch: func(c *kernel.Context) error {
			return run.launch(c, inFours(count), unaryArgs{address(c.Outputs[0]), address(c.Inputs[0]), int32(count), function})
		}}
	}), nil
}
