package tests

import (
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu"
	"github.com/plait-runtime/plait/internal/graphtest"
)

// mutant returns a pattern with up to three faults or twists in it, which may leave it invalid.
func mutant(pattern func(m maker) string, seed uint64) maker {
	m := maker{graphtest.New(seed)}
	m.Output(pattern(m))
	m.dropUnread()
	for nodes, left := len(m.Def.Nodes), m.Rand.IntN(4); left > 0; left-- {
		pick(m, mutations...)(m, &m.Def.Nodes[m.Rand.IntN(nodes)])
	}
	m.freeSizes()
	if m.oneIn(4) {
		m.retype(pick(m, tensor.Float64, tensor.Float16))
	}
	return m
}

// dropUnread drops the spellings that a pattern did not pick, on which mutations would be wasted.
func (m maker) dropUnread() {
	var read []string
	for _, port := range m.Def.Outputs {
		read = append(read, port.Name)
	}
	for i, n := range slices.Backward(m.Def.Nodes) {
		if slices.ContainsFunc(n.Outputs, func(name string) bool { return slices.Contains(read, name) }) {
			read = append(read, n.Inputs...)
		} else {
			m.Def.Nodes = slices.Delete(m.Def.Nodes, i, i+1)
		}
	}
}

// siblings are the operators that a careless rule would take for one another.
var siblings = [][]graph.Op{
	{"Add", "Sub", "Mul", "Div", "Max"}, {"Relu", "Sigmoid", "Tanh", "Erf", "Neg"}, {"Softmax", "LogSoftmax"},
	{"ReduceMean", "ReduceSum", "ReduceMax"}, {"MaxPool", "AveragePool"}, {"GlobalMaxPool", "GlobalAveragePool"},
	{"LayerNormalization", "RMSNormalization"}, {"Sqrt", "Abs"}, {"Squeeze", "Unsqueeze"},
}

var mutations = []func(m maker, n *graph.NodeDef){
	// An inner value is an output too, or has a second consumer, or has its shape read.
	func(m maker, n *graph.NodeDef) { m.Output(n.Outputs[0]) },
	func(m maker, n *graph.NodeDef) { m.Output(m.Op(pick[graph.Op](m, "Abs", "Shape"), n.Outputs[0])) },
	// The operator is another.
	func(m maker, n *graph.NodeDef) {
		if i := slices.IndexFunc(siblings, func(ops []graph.Op) bool { return slices.Contains(ops, n.Op) }); i >= 0 {
			n.Op = pick(m, siblings[i]...)
		}
	},
	// Its operands change places, or one is another of the earlier values.
	func(m maker, n *graph.NodeDef) {
		i, j := m.Rand.IntN(len(n.Inputs)), m.Rand.IntN(len(n.Inputs))
		n.Inputs[i], n.Inputs[j] = n.Inputs[j], n.Inputs[i]
	},
	func(m maker, n *graph.NodeDef) {
		if earlier := slices.IndexFunc(m.Def.Nodes, func(d graph.NodeDef) bool { return d.Name == n.Name }); earlier > 0 {
			n.Inputs[m.Rand.IntN(len(n.Inputs))] = pick(m, m.Def.Nodes[:earlier]...).Outputs[0]
		}
	},
	// An attribute is another: an axis, keepdims, an order, a stride.
	func(m maker, n *graph.NodeDef) {
		switch name := pick(m, append(slices.Sorted(maps.Keys(n.Attrs)), "")...); value := n.Attrs[name].(type) {
		case int64:
			n.Attrs[name] = value + pick[int64](m, -1, 1)
		case []int64:
			n.Attrs[name] = m.changed(value)
		}
	},
	// A constant is known only in the run, has a higher rank, is broadcast, or is nearly what it was.
	ofConstant(func(m maker, t *tensor.Tensor) string { return m.Feed(t) }),
	ofConstant(func(m maker, t *tensor.Tensor) string {
		return m.Const(t.Reshaped(slices.Insert(slices.Clone(t.Shape), pick(m, 0, len(t.Shape)), slices.Repeat([]int{1}, 1+m.Rand.IntN(4))...)))
	}),
	ofConstant(func(m maker, t *tensor.Tensor) string {
		return m.Op("Expand", m.Const(t), m.sizes(pick(m, []int{2}, []int{3, 1}, []int{2, 1, 1}, []int{2, 1, 1, 1, 1})...))
	}),
	ofConstant(func(m maker, t *tensor.Tensor) string {
		if t.Type != tensor.Float32 {
			return m.Const(tensor.Narrow(t.Type, t.Shape, m.changed(tensor.Widen[int64](t))))
		}
		return m.Op("Mul", m.Const(t), m.Number(pick[float32](m, 1+1.0/64, -1, 2, 0)))
	}),
}

// ofConstant returns the mutation that replaces one of the constants of any node.
func ofConstant(replace func(m maker, t *tensor.Tensor) string) func(m maker, _ *graph.NodeDef) {
	return func(m maker, _ *graph.NodeDef) {
		var uses []*string
		for _, n := range m.Def.Nodes {
			for i, name := range n.Inputs {
				if m.Def.Constants[name] != nil {
					uses = append(uses, &n.Inputs[i])
				}
			}
		}
		if len(uses) > 0 {
			use := pick(m, uses...)
			*use = replace(m, m.Def.Constants[*use])
		}
	}
}

// changed returns a list with two elements swapped, or one moved by 1.
func (m maker) changed(list []int64) []int64 {
	if list = slices.Clone(list); len(list) > 0 {
		if i, j := m.Rand.IntN(len(list)), m.Rand.IntN(len(list)); list[i] != list[j] {
			list[i], list[j] = list[j], list[i]
		} else {
			list[i] += pick[int64](m, -1, 1)
		}
	}
	return list
}

// freeSizes leaves the sizes of the inputs fixed, or hides some behind names, or with no names.
func (m maker) freeSizes() {
	named, share := !m.oneIn(3), pick(m, 0, 0, 1, 2, 4)
	for i := range m.Def.Inputs {
		port := &m.Def.Inputs[i]
		for axis, declared := range port.Axes {
			if declared.Size != graph.Free && m.Rand.IntN(4) < share {
				if port.Axes[axis].Size = graph.Free; named {
					port.Axes[axis].Name = fmt.Sprint("s", declared.Size)
				}
			}
		}
		if share > 0 && m.oneIn(20) {
			port.Ranked, port.Axes = false, nil
		}
	}
}

// retype gives all that is float32 another type.
func (m maker) retype(to tensor.Type) {
	converted := func(t *tensor.Tensor) *tensor.Tensor {
		if t.Type != tensor.Float32 {
			return t
		}
		return tensor.Narrow(to, t.Shape, tensor.Widen[float64](t))
	}
	for name, t := range m.Def.Constants {
		m.Def.Constants[name] = converted(t)
	}
	for i, t := range m.Feeds {
		m.Feeds[i] = converted(t)
		m.Def.Inputs[i].Type = m.Feeds[i].Type
	}
}

// plainResults returns those of the graph as it is written, or nil if it is invalid.
func (m maker) plainResults(t *testing.T) []tensor.Tensor {
	g := m.Link(t)
	if m.Scope().Check(g) != nil {
		return nil
	}
	results, err := graphtest.Setup{}.Runner(t, g).Try(t, m.Feeds...)
	if err != nil {
		return nil
	}
	return results
}

func (m maker) tolerance() float64 {
	if slices.ContainsFunc(m.Feeds, func(t *tensor.Tensor) bool { return t.Type == tensor.Float16 }) ||
		slices.ContainsFunc(slices.Collect(maps.Values(m.Def.Constants)), func(t *tensor.Tensor) bool { return t.Type == tensor.Float16 }) {
		return 0x1p-8
	}
	return 1e-4
}

// String lists the graph, for a failure.
func (m maker) String() (text string) {
	for i, port := range m.Def.Inputs {
		text += fmt.Sprintln(port.Name, port.Type, port.Axes, "fed", m.Feeds[i].Shape)
	}
	for _, name := range slices.Sorted(maps.Keys(m.Def.Constants)) {
		t := m.Def.Constants[name]
		text += fmt.Sprintf("%s %v %v %.3g\n", name, t.Type, t.Shape, tensor.Widen[float64](t)[:min(t.Shape.Count(), 6)])
	}
	for _, n := range m.Def.Nodes {
		text += fmt.Sprintln(n.Outputs, "=", n.Op, n.Inputs, n.Attrs)
	}
	return text + fmt.Sprintln(m.Def.Outputs)
}

// holds compares the optimized, tuned run with the plain one. It returns the rules that were asked,
// and whether each applied. An invalid graph must only not make the optimizer panic.
func (m maker) holds(t *testing.T) map[uintptr]bool {
	want, rules := m.plainResults(t), map[uintptr]bool{}
	graph.Witness = func(rule graph.Rule, applied bool) {
		address := reflect.ValueOf(rule).Pointer()
		rules[address] = rules[address] || applied
	}
	var folded device.Region
	defer func() {
		folded.Free()
		if graph.Witness = nil; t.Failed() {
			t.Log("\n", m)
		}
	}()
	g := m.Link(t)
	err := m.Scope().Run(g, &folded)
	if want == nil {
		return nil
	}
	require.NoError(t, err)
	graphtest.RequireCloseAtScale(t, want, graphtest.On(cpu.New(1), 1).Runner(t, g).Results(t, m.Feeds...), m.tolerance(), 1)
	return rules
}

func TestRewritesKeepTheResultsOfPatternsAndOfTheirNearMisses(t *testing.T) {
	if testing.Short() {
		t.Skip("it has one thread, and so nothing for the race detector")
	}
	const each, least = 600, 5 // mutants of a pattern, and those that a rule must rewrite
	rewritten, ran := map[uintptr]int{}, 0
	for name, pattern := range patterns {
		for seed := range uint64(each) {
			t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
				ran++
				for rule, applied := range mutant(pattern, seed).holds(t) {
					rewritten[rule] += map[bool]int{true: 1}[applied]
				}
			})
		}
	}
	if ran < len(patterns)*each {
		return // Only some were asked for.
	}
	for rule, mutants := range rewritten {
		name := runtime.FuncForPC(rule).Name()
		t.Log(mutants, name)
		assert.GreaterOrEqual(t, mutants, least, "%s rewrites too few mutants: give it a pattern", name)
	}
}
