package tflite

import "github.com/plait-runtime/plait/core/tensor"

func init() {
	register(
		binary("LESS", "Less"), binary("LESS_EQUAL", "LessOrEqual"), binary("GREATER", "Greater"), binary("GREATER_EQUAL", "GreaterOrEqual"),
		formula("NOT_EQUAL", 2, func(n *node, x []*value) *value { return n.add("Not", nil, n.add("Equal", nil, x[0], x[1])) }),
		binary("LOGICAL_AND", "And"), binary("LOGICAL_OR", "Or"), unary("LOGICAL_NOT", "Not"),
		lowering{"SELECT", 3, 1, selectRows},
		lowering{"SELECT_V2", 3, 1, func(n *node) { n.give(n.add("Where", nil, n.in[:3]...)) }},
		lowering{"WHERE", 1, 1, func(n *node) { n.give(n.transpose(n.add("NonZero", nil, n.in[0]), 1, 0)) }},
	)
}

// selectRows lets a vector of conditions choose along the first axis.
func selectRows(n *node) {
	condition := n.in[0]
	if rank := len(n.in[1].shape); len(condition.shape) == 1 && rank > 1 {
		condition = n.add("Unsqueeze", nil, condition, n.ints(tensor.FirstAxes(rank)[1:]...))
	}
	n.give(n.add("Where", nil, condition, n.in[1], n.in[2]))
}
