package tflite

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(
		lowering{"IF", 1, 0, ifElse},
		lowering{"WHILE", 0, 0, while},
		lowering{"STABLEHLO_COMPOSITE", 0, 0, func(n *node) {
			const decomposition = 1
			n.give(n.call(n.options.integer(decomposition), n.in, len(n.out))...)
		}},
	)
}

// body is an inner graph. It reads the values around it by their names.
type body struct {
	*block
	results []*value
}

// nest returns the graph of what build adds and returns.
func (b *builder) nest(outer *block, build func() []*value) body {
	defer func(around *block) { b.block = around }(b.block)
	b.block = newBlock(&graph.Def{Constants: map[string]*tensor.Tensor{}}, outer)
	return body{b.block, build()}
}

func (b *builder) branch(build func() []*value) body { return b.nest(b.block, build) }

// parameter adds an input to the inner graph that is being built.
func (b *builder) parameter() *value {
	v := &value{name: b.newName("")}
	b.block.def.Inputs = append(b.block.def.Inputs, graph.Port{Name: v.name})
	return v
}

// finish returns the graph, whose outputs are its results and then the latest values of some variables.
func (b *builder) finish(inner body, variables []*variable) *graph.Def {
	outputs := slices.Clone(inner.results)
	for _, v := range variables {
		outputs = append(outputs, b.latest(inner.block, v))
	}
	for _, v := range outputs {
		inner.def.Outputs = append(inner.def.Outputs, graph.Port{Name: v.name})
	}
	return inner.def
}

// choose adds an If, after which each variable has the value that the branch left it with.
func (b *builder) choose(condition *value, then, otherwise body) []*value {
	variables := slices.Concat(then.used, slices.DeleteFunc(slices.Clone(otherwise.used), func(v *variable) bool { return then.assigned[v] != nil }))
	attrs := graph.Attrs{"then_branch": b.finish(then, variables), "else_branch": b.finish(otherwise, variables)}
	values := b.addMany("If", attrs, len(then.results)+len(variables), condition)
	for i, v := range variables {
		b.set(v, values[len(then.results)+i])
	}
	return values[:len(then.results)]
}

func isHandle(v *value) bool { return v.variable != nil }

func ifElse(n *node) {
	var branches [2]body
	for slot := range branches {
		branches[slot] = n.branch(func() []*value { return n.call(n.options.integer(slot), n.in[1:], len(n.out)) })
		if slices.ContainsFunc(branches[slot].results, isHandle) {
			n.lacks("that gives the handle of a variable")
		}
	}
	n.give(n.choose(n.in[0], branches[0], branches[1])...)
}

// while becomes a Loop, with its condition written out before it and at the end of its body.
func while(n *node) {
	const conditionSlot, bodySlot = 0, 1
	holds := func(values []*value) *value {
		return n.reshape(n.call(n.options.integer(conditionSlot), values, 1)[0])
	}
	first := holds(n.in)
	g, _ := n.subgraph(n.options.integer(bodySlot))
	if g == nil || len(g.inputs) != len(n.in) || len(g.outputs) != len(n.in) || len(n.out) != len(n.in) {
		n.failf("its body must have an input and an output for each of its own %d inputs", len(n.in))
	}
	if n.Fault() != nil {
		return
	}
	// What the body gives straight back is not carried, and so stays a constant or a handle.
	var carried []int
	for i, v := range n.in {
		if g.inputs[i] != g.outputs[i] && (v == nil || !isHandle(v)) {
			carried = append(carried, i)
		}
	}
	loop := n.nest(nil, func() []*value {
		_, _ = n.parameter(), n.parameter() // the iteration's number, and the condition
		values := slices.Clone(n.in)
		for _, i := range carried {
			values[i] = n.parameter()
		}
		values = n.call(g.index, values, len(values))
		if !slices.EqualFunc(values, n.in, func(a, b *value) bool { return b == nil || a.variable == b.variable }) {
			n.lacks("that changes the handle of a variable")
		}
		return append([]*value{holds(values)}, pick(values, carried)...)
	})
	inputs := append([]*value{nil, first}, pick(n.in, carried)...)
	for _, v := range loop.used {
		inputs, loop.def.Inputs = append(inputs, n.latest(n.block, v)), append(loop.def.Inputs, graph.Port{Name: v.name})
	}
	values := n.addMany("Loop", graph.Attrs{"body": n.finish(loop, loop.used)}, len(carried)+len(loop.used), inputs...)
	for i, v := range loop.used {
		if loop.assigned[v] != nil {
			n.set(v, values[len(carried)+i])
		}
	}
	results := slices.Clone(n.in)
	for j, i := range carried {
		results[i] = values[j]
	}
	n.give(results...)
}

func pick(values []*value, positions []int) []*value { return tensor.Permute(values, positions) }
