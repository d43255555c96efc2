package tflite

import "github.com/plait-runtime/plait/core/graph"

func init() {
	register(
		sum("ADD", "Add", 1), sum("SUB", "Sub", -1), arithmetic("MUL", "Mul"), arithmetic("DIV", "Div"),
		unary("SQRT", "Sqrt"), binary("EQUAL", "Equal"),
		lowering{"FLOOR_DIV", 2, 1, floorDiv},
	)
}

// unary defines an operator that is one of the IR's, on real numbers.
func unary(name string, op graph.Op) lowering {
	return lowering{name, 1, 1, func(n *node) { n.giveReal(n.add(op, nil, n.real(n.in[0]))) }}
}

// binary is unary for two inputs.
func binary(name string, op graph.Op) lowering {
	return lowering{name, 2, 1, func(n *node) { n.giveReal(n.add(op, nil, n.real(n.in[0]), n.real(n.in[1]))) }}
}

// arithmetic is binary for an operator whose first option is an activation.
func arithmetic(name string, op graph.Op) lowering {
	return lowering{name, 2, 1, func(n *node) {
		n.giveReal(n.activate(n.add(op, nil, n.real(n.in[0]), n.real(n.in[1])), n.options.enum(0)))
	}}
}

func sum(name string, op graph.Op, sign float64) lowering {
	return lowering{name, 2, 1, func(n *node) {
		a, b := n.terms(sign, n.options.enum(0))
		n.giveReal(n.activate(n.add(op, nil, a, b), n.options.enum(0)))
	}}
}

func floorDiv(n *node) {
	a, b := n.real(n.in[0]), n.real(n.in[1])
	if isFloat(a.elem) {
		n.giveReal(n.add("Floor", nil, n.add("Div", nil, a, b)))
		return
	}
	// Div rounds towards zero, which is one too high just where the two kinds of remainder differ.
	exact := n.add("Equal", nil, n.add("Mod", nil, a, b), n.add("Mod", graph.Attrs{"fmod": int64(1)}, a, b))
	n.give(n.add("Sub", nil, n.add("Div", nil, a, b), n.cast(n.add("Not", nil, exact), a.elem)))
}
