package graphtest

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// Expect returns the right results for the feeds. It works on the definition itself, by names, so
// it owes nothing to linking, inference or any rewrite.
//
// A stack of no elements has the type and sizes that its body declares for an element, with 0 for a
// free size. Where the body declares none, it has those that a first iteration would give.
func (b *Builder) Expect(t testing.TB, feeds []*tensor.Tensor) []tensor.Tensor {
	t.Helper()
	top := &frame{interpreter: interpreter{t, b.Ops}, functions: b.Functions}
	return results(top.run(&b.Def, feeds))
}

// frame is one run of a graph. It computes each value when that is first read.
type frame struct {
	interpreter
	functions map[graph.FunctionName]*graph.Function
	outer     *frame
	attrs     graph.Attrs // of the call that the graph lies in
	values    map[string]*tensor.Tensor
	producers map[string]*graph.NodeDef
}

// standard holds the operators that run graphs.
var standard = map[graph.Op]func(f *frame, attrs graph.Attrs, in []*tensor.Tensor) []*tensor.Tensor{}

func init() {
	standard["If"], standard["Loop"], standard["Scan"] = (*frame).runIf, (*frame).runLoop, (*frame).runScan
	standard["SequenceMap"] = (*frame).runSequenceMap
}

// run runs a graph within this one.
func (f *frame) run(def *graph.Def, inputs []*tensor.Tensor) (outputs []*tensor.Tensor) {
	inner := f.enter(def, inputs)
	for _, port := range def.Outputs {
		outputs = append(outputs, inner.read(port.Name))
	}
	return outputs
}

func (f *frame) enter(def *graph.Def, inputs []*tensor.Tensor) *frame {
	inner := *f
	inner.outer, inner.values, inner.producers = f, map[string]*tensor.Tensor{"": nil}, map[string]*graph.NodeDef{}
	for name, t := range def.Constants {
		inner.values[name] = t
	}
	for i, port := range def.Inputs {
		inner.values[port.Name] = item(inputs, i)
	}
	for i, n := range def.Nodes {
		for _, name := range n.Outputs {
			inner.producers[name] = &def.Nodes[i]
		}
	}
	return &inner
}

// item returns the i-th item of a list, or the zero value beyond its end.
func item[E any](list []E, i int) (e E) {
	if i < len(list) {
		return list[i]
	}
	return e
}

func (f *frame) read(name string) *tensor.Tensor {
	if t, known := f.values[name]; known {
		return t
	}
	n := f.producers[name]
	if n == nil {
		require.NotNil(f.t, f.outer, "nothing defines %q", name)
		return f.outer.read(name)
	}
	for i, t := range f.compute(n) {
		if name := item(n.Outputs, i); name != "" {
			f.values[name] = t
		}
	}
	return f.values[name]
}

func (f *frame) compute(n *graph.NodeDef) []*tensor.Tensor {
	var in []*tensor.Tensor
	for _, name := range n.Inputs {
		in = append(in, f.read(name))
	}
	for len(in) > 0 && in[len(in)-1] == nil {
		in = in[:len(in)-1]
	}
	attrs := graph.Attrs{}
	for name, value := range n.Attrs {
		if reference, ok := value.(graph.Reference); ok {
			value = f.attrs[string(reference)]
		}
		if value != nil {
			attrs[name] = value
		}
	}
	function := f.functions[graph.FunctionName{Op: n.Op, Overload: n.Overload}]
	switch {
	case standard[n.Op] != nil:
		return standard[n.Op](f, attrs, in)
	case f.ops[n.Op] != nil || function == nil:
		return f.evaluate(graph.Node{Op: n.Op, Version: n.Version, Attrs: attrs, Origin: graph.Origin{NodeDef: n}}, in, len(n.Outputs))
	}
	for name, value := range function.Defaults {
		attrs[name] = cmp.Or(attrs[name], value)
	}
	callee := (&frame{interpreter: f.interpreter, functions: f.functions, attrs: attrs}).enter(function.Def, in)
	out := make([]*tensor.Tensor, len(n.Outputs))
	for i, name := range n.Outputs {
		if name != "" {
			out[i] = callee.read(function.Def.Outputs[i].Name)
		}
	}
	return out
}

func (f *frame) runIf(attrs graph.Attrs, in []*tensor.Tensor) []*tensor.Tensor {
	if f.holds(in[0]) {
		return f.run(attrs["then_branch"].(*graph.Def), nil)
	}
	return f.run(attrs["else_branch"].(*graph.Def), nil)
}

func (f *frame) runLoop(attrs graph.Attrs, in []*tensor.Tensor) []*tensor.Tensor {
	body, trips, carried := attrs["body"].(*graph.Def), item(in, 0), in[min(2, len(in)):]
	inputs := func(i int) []*tensor.Tensor {
		counters := []*tensor.Tensor{tensor.Scalar(int64(i)), tensor.Scalar(true)}
		for j := range counters {
			if len(body.Inputs[j].Axes) == 1 {
				counters[j].Shape = tensor.Shape{1}
			}
		}
		return append(counters, carried...)
	}
	first := 1 + len(carried)
	stacks := make([][]*tensor.Tensor, len(body.Outputs)-first)
	goesOn := item(in, 1) == nil || f.holds(in[1])
	for i := 0; goesOn && (trips == nil || i < f.number(trips)); i++ {
		out := f.run(body, inputs(i))
		goesOn, carried = f.holds(out[0]), out[1:first]
		for j, element := range out[first:] {
			stacks[j] = append(stacks[j], element)
		}
	}
	outputs := slices.Clone(carried)
	for j, elements := range stacks {
		outputs = append(outputs, f.stackOf(elements, 0, body, first+j, inputs(0)))
	}
	return outputs
}

func (f *frame) runScan(attrs graph.Attrs, in []*tensor.Tensor) []*tensor.Tensor {
	option := func(name string, i int) int { return item(attrs.Reader().Ints(name), i) }
	body, first := attrs["body"].(*graph.Def), len(in)-int(attrs["num_scan_inputs"].(int64))
	carried, length := in[:first], 0
	sequences, blanks := make([][]*tensor.Tensor, len(in)-first), slices.Clone(carried)
	for j, whole := range in[first:] {
		axis := (option("scan_input_axes", j) + len(whole.Shape)) % len(whole.Shape)
		length = whole.Shape[axis]
		for i := range length {
			sequences[j] = append(sequences[j], slice(whole, axis, i))
		}
		if option("scan_input_directions", j) == 1 {
			slices.Reverse(sequences[j])
		}
		shape := slices.Delete(slices.Clone(whole.Shape), axis, axis+1)
		blanks = append(blanks, tensorOf(whole.Type, shape, slices.Repeat([][]byte{make([]byte, whole.Type.Size())}, shape.Count())))
	}
	stacks := make([][]*tensor.Tensor, len(body.Outputs)-first)
	for i := range length {
		inputs := slices.Clone(carried)
		for _, sequence := range sequences {
			inputs = append(inputs, sequence[i])
		}
		out := f.run(body, inputs)
		carried = out[:first]
		for j, element := range out[first:] {
			stacks[j] = append(stacks[j], element)
		}
	}
	outputs := slices.Clone(carried)
	for j, elements := range stacks {
		if option("scan_output_directions", j) == 1 {
			slices.Reverse(elements)
		}
		outputs = append(outputs, f.stackOf(elements, option("scan_output_axes", j), body, first+j, blanks))
	}
	return outputs
}

// runSequenceMap needs an item to tell the types of its outputs.
func (f *frame) runSequenceMap(attrs graph.Attrs, in []*tensor.Tensor) (outputs []*tensor.Tensor) {
	body := attrs["body"].(*graph.Def)
	items := make([][]*tensor.Tensor, len(body.Outputs))
	for i := range length(in[0]) {
		inputs := slices.Clone(in)
		for j, t := range in {
			if t.Type.IsSequence() {
				inputs[j] = tensor.Item(t, i)
			}
		}
		for j, result := range f.run(body, inputs) {
			items[j] = append(items[j], result)
		}
	}
	for _, list := range items {
		outputs = append(outputs, Sequence(list[0].Type, list...))
	}
	return outputs
}

// stackOf stacks what the iterations gave for an output of their body, along an axis that may count
// from the end. The inputs are those of a first iteration.
func (f *frame) stackOf(elements []*tensor.Tensor, axis int, body *graph.Def, output int, inputs []*tensor.Tensor) *tensor.Tensor {
	port, like := body.Outputs[output], item(elements, 0)
	if like == nil && port.Ranked && port.Type != 0 {
		like = &tensor.Tensor{Type: port.Type}
		for _, declared := range port.Axes {
			like.Shape = append(like.Shape, max(declared.Size, 0))
		}
	}
	if like == nil {
		like = f.enter(body, inputs).read(port.Name)
	}
	if axis < 0 {
		axis += len(like.Shape) + 1
	}
	if len(elements) == 0 {
		return &tensor.Tensor{Type: like.Type, Shape: slices.Insert(slices.Clone(like.Shape), axis, 0)}
	}
	return f.stack(elements, axis)
}
