// Package graphtest builds small graphs for tests, and runs them in a way that is too plain to be
// wrong, for the other ways to be held against.
//
// It is implementation, not public API.
package graphtest

import (
	"cmp"
	"fmt"
	"math/rand/v2"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// Builder builds a definition, and a tensor for each of its inputs. Values go by their names.
type Builder struct {
	Def   graph.Def
	Feeds []*tensor.Tensor
	Rand  *rand.Rand
	// Version is that of the nodes that are added.
	Version int
	// Ops is the operators that nodes may have.
	Ops       ops.Registry
	Functions map[graph.FunctionName]*graph.Function

	function *graph.Def // the one being built, if any; else constants go to Def
	inner    *graph.Def // the subgraph or function being built, if any; else nodes go to Def
	nodes    int        // in all graphs
	graphs   int
}

// New returns an empty builder, whose random numbers follow from the seed.
func New(seed uint64) *Builder {
	return &Builder{
		Def:  graph.Def{Constants: map[string]*tensor.Tensor{}},
		Rand: rand.New(rand.NewPCG(seed, 0)), Version: graph.Newest,
		Ops: ops.Portable, Functions: map[graph.FunctionName]*graph.Function{},
	}
}

// Free is a size that the graph knows by name only, with the value that it has in the feed.
type Free struct {
	Name string
	Size int
}

// Random returns a float32 tensor of normally distributed elements.
func (b *Builder) Random(shape ...int) *tensor.Tensor {
	elements := make([]float32, tensor.Shape(shape).Count())
	for i := range elements {
		elements[i] = float32(b.Rand.NormFloat64())
	}
	return tensor.Of(shape, elements)
}

// Input adds a random float32 input. Each size is an int or a Free.
func (b *Builder) Input(sizes ...any) string {
	shape, axes := make(tensor.Shape, len(sizes)), make([]graph.Axis, len(sizes))
	for axis, size := range sizes {
		if free, ok := size.(Free); ok {
			shape[axis], axes[axis] = free.Size, graph.Axis{Size: graph.Free, Name: free.Name}
		} else {
			shape[axis] = size.(int)
			axes[axis].Size = shape[axis]
		}
	}
	name := b.Feed(b.Random(shape...))
	b.Def.Inputs[len(b.Def.Inputs)-1].Axes = axes
	return name
}

// Feed adds an input of the tensor's type and shape.
func (b *Builder) Feed(t *tensor.Tensor) string {
	port := graph.Port{Name: fmt.Sprint("in", len(b.Feeds)), Type: t.Type, Ranked: !t.Type.IsContainer()}
	for _, size := range t.Shape {
		port.Axes = append(port.Axes, graph.Axis{Size: size})
	}
	b.Def.Inputs, b.Feeds = append(b.Def.Inputs, port), append(b.Feeds, t)
	return port.Name
}

// Strings returns a tensor of strings.
func Strings(shape tensor.Shape, elements ...string) *tensor.Tensor {
	return tensor.EncodeStrings(shape, elements).Tensor()
}

// Sequence returns a sequence of tensors of the given type.
func Sequence(t tensor.Type, items ...*tensor.Tensor) *tensor.Tensor {
	return tensor.EncodeItems(tensor.SequenceOf(t), items...).Tensor()
}

// Const adds a constant to the main graph, or to the function that is being built.
func (b *Builder) Const(t *tensor.Tensor) string {
	constants := cmp.Or(b.function, &b.Def).Constants
	name := fmt.Sprint("const", len(constants))
	constants[name] = t
	return name
}

// Weights adds a random float32 constant.
func (b *Builder) Weights(shape ...int) string { return b.Const(b.Random(shape...)) }

// Number adds a float32 scalar.
func (b *Builder) Number(x float32) string { return b.Const(tensor.Scalar(x)) }

// Ints adds an int64 vector.
func (b *Builder) Ints(elements ...int64) string { return b.Const(tensor.Vector(elements...)) }

// Op adds a node that has one output and no attributes.
func (b *Builder) Op(op graph.Op, inputs ...string) string { return b.With(op, nil, inputs...) }

// With adds a node that has one output. Attributes may be given as int and []int.
func (b *Builder) With(op graph.Op, attrs graph.Attrs, inputs ...string) string {
	return b.Node(op, attrs, 1, inputs...)[0]
}

// Node adds a node that has the given number of outputs.
func (b *Builder) Node(op graph.Op, attrs graph.Attrs, outputs int, inputs ...string) []string {
	n := graph.NodeDef{Name: fmt.Sprint("n", b.nodes), Op: op, Version: b.Version, Inputs: inputs, Attrs: graph.Attrs{}}
	for name, value := range attrs {
		switch value := value.(type) {
		case int:
			n.Attrs[name] = int64(value)
		case []int:
			n.Attrs[name] = tensor.Int64s(value)
		default:
			n.Attrs[name] = value
		}
	}
	for i := range outputs {
		n.Outputs = append(n.Outputs, fmt.Sprint(n.Name, ".", i))
	}
	def := cmp.Or(b.inner, &b.Def)
	def.Nodes = append(def.Nodes, n)
	b.nodes++
	return n.Outputs
}

// Sub returns a graph for an attribute, of the nodes that build adds. They may read outer values.
// Its ports declare nothing.
func (b *Builder) Sub(inputs int, build func(in []string) (out []string)) *graph.Def {
	def, outer := &graph.Def{Constants: map[string]*tensor.Tensor{}}, b.inner
	in := make([]string, inputs)
	for i := range in {
		in[i] = fmt.Sprint("graph", b.graphs, ".", i)
		def.Inputs = append(def.Inputs, graph.Port{Name: in[i]})
	}
	b.graphs++
	b.inner = def
	for _, name := range build(in) {
		def.Outputs = append(def.Outputs, graph.Port{Name: name})
	}
	b.inner = outer
	return def
}

// Function defines an operator by the nodes and constants that build adds, which may call it.
func (b *Builder) Function(op graph.Op, inputs int, build func(in []string) (out []string)) {
	name, outer := graph.FunctionName{Op: op}, b.function
	b.Functions[name] = &graph.Function{Name: name, Def: b.Sub(inputs, func(in []string) []string {
		b.function = b.inner
		return build(in)
	})}
	b.function = outer
}

// Transpose adds a Transpose.
func (b *Builder) Transpose(x string, perm ...int) string {
	return b.With("Transpose", graph.Attrs{"perm": perm}, x)
}

// Output makes values outputs.
func (b *Builder) Output(names ...string) {
	for _, name := range names {
		b.Def.Outputs = append(b.Def.Outputs, graph.Port{Name: name})
	}
}
