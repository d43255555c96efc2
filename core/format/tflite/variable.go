package tflite

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/format/internal/define"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// The IR is pure, so a variable is only ever its latest value. That is an input of each loop and
// each program that uses it, and an output of those, and of the branches, that assign it.
func init() {
	register(
		lowering{"VAR_HANDLE", 0, 1, varHandle},
		lowering{"READ_VARIABLE", 1, 1, func(n *node) { n.give(n.readVariable(n.handled(), n.out[0])) }},
		lowering{"ASSIGN_VARIABLE", 2, 0, func(n *node) { n.assign(n.handled(), n.in[1], &n.in[1].declaration) }},
		lowering{"CALL_ONCE", 0, 0, callOnce},
	)
}

// variable is a value that lasts from run to run, and that all subgraphs share.
type variable struct {
	name string
	// first is the first declaration of its value, with each size Free that another does not share.
	first   *declaration
	initial *tensor.Tensor // nil for zeros
}

// variable returns the one that a key stands for.
func (r *reader) variable(key any, title string) *variable {
	if r.variables[key] == nil {
		r.variables[key] = &variable{name: r.newName(title)}
	}
	return r.variables[key]
}

// variableOf returns the variable that a stateful tensor is.
func (r *reader) variableOf(d *declaration) *variable {
	v := r.variable(d, d.title)
	v.initial = d.data
	return v
}

func (v *variable) declare(d *declaration) {
	if v.first == nil {
		v.first = &declaration{title: d.title, elem: d.elem, ranked: d.ranked, shape: d.shape, axes: slices.Clone(d.axes), quantization: d.quantization}
	}
	if !d.ranked || len(d.axes) != len(v.first.axes) {
		v.first.ranked, v.first.axes = false, nil
	}
	for axis := range v.first.axes {
		if v.first.axes[axis] != d.axes[axis] {
			v.first.axes[axis].Size = graph.Free
		}
	}
}

// block is a graph that is being built, with the latest values of the variables that it has used.
type block struct {
	def *graph.Def
	// outer is the block around a branch, whose values the branch reads. Any other takes them as inputs.
	outer    *block
	used     []*variable // in the order of first use; for a branch, only those that it assigns
	inputs   map[*variable]*value
	assigned map[*variable]*value
}

func newBlock(def *graph.Def, outer *block) *block {
	return &block{def: def, outer: outer, inputs: map[*variable]*value{}, assigned: map[*variable]*value{}}
}

func (b *builder) latest(k *block, v *variable) *value {
	switch {
	case k.assigned[v] != nil:
		return k.assigned[v]
	case k.outer != nil:
		return b.latest(k.outer, v)
	case k.inputs[v] == nil:
		k.inputs[v], k.used = &value{name: v.name}, append(k.used, v)
	}
	return k.inputs[v]
}

// readVariable returns the latest value of a variable, as a tensor of the given declaration.
func (b *builder) readVariable(v *variable, as *declaration) *value {
	v.declare(as)
	return b.latest(b.block, v).as(as)
}

func (b *builder) assign(v *variable, x *value, as *declaration) {
	v.declare(as)
	b.set(v, x)
}

func (b *builder) set(v *variable, x *value) {
	k := b.block
	if b.latest(k, v); k.outer != nil && k.assigned[v] == nil {
		k.used = append(k.used, v)
	}
	k.assigned[v] = x
}

// update gives the i-th input its next value, if it is a stateful tensor.
func (n *node) update(i int, state *value) {
	if v := n.input(i); v != nil && v.stateful {
		d := n.graph.tensors[n.inputs[i]]
		n.assign(n.variableOf(d), state, d)
	}
}

func varHandle(n *node) {
	const container, sharedName = 0, 1
	key := [2]string{n.options.text(container), n.options.text(sharedName)}
	n.give(&value{variable: n.variable(key, key[1])})
}

// handled returns the variable that the first input is a handle of.
func (n *node) handled() *variable {
	if n.in[0].variable == nil {
		n.lacks("with a handle that only a run tells")
		return n.variable(nil, "")
	}
	return n.in[0].variable
}

// callOnce makes initial values of what its subgraph assigns. If that computes anything, it runs
// instead, unless a further variable says that it has.
func callOnce(n *node) {
	index := n.options.integer(0)
	start := n.branch(func() []*value { return n.call(index, nil, 0) })
	if len(start.def.Nodes) == 0 && !slices.ContainsFunc(start.used, func(v *variable) bool { return start.assigned[v].data == nil }) {
		for _, v := range start.used {
			v.initial = start.assigned[v].data
		}
		return
	}
	started, flag := n.variable(index, "started"), &declaration{elem: tensor.Bool, ranked: true}
	n.choose(n.readVariable(started, flag), n.branch(func() []*value { return nil }), start)
	n.set(started, n.constant(tensor.Scalar(true)))
}

// declareVariables gives the program an input for each variable that it uses, and names the next values.
func (p *program) declareVariables() {
	p.label = "variable"
	for _, v := range p.block.used {
		if v.initial == nil {
			var err error
			if v.initial, err = p.zeros(v.first); err != nil {
				p.Fail(fmt.Errorf("variable %q: %w", v.first.title, err))
			}
		}
		next := ""
		if x := p.block.assigned[v]; x != nil {
			next = p.add("Identity", nil, x).name
		}
		p.def.Inputs, p.constants[v.name] = append(p.def.Inputs, p.port(v.first, v.name)), v.initial
		p.def.Variables = append(p.def.Variables, graph.Variable{Input: v.name, Output: next})
	}
}

// zeros returns a tensor as LiteRT starts a variable: one of int8 at its zero point, and others at 0.
func (r *reader) zeros(d *declaration) (*tensor.Tensor, error) {
	t, err := r.room.Dense(define.Sparse{Shape: d.shape, Values: &tensor.Tensor{Type: d.elem, Shape: tensor.Shape{0}}})
	if _, zero, _ := d.quantization.single(); err == nil && zero != 0 && d.elem == tensor.Int8 {
		for i := range t.Data {
			t.Data[i] = byte(zero)
		}
	}
	return t, err
}
