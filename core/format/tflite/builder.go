package tflite

import (
	"slices"
	"strconv"

	"github.com/plait-runtime/plait/core/format/internal/flat"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// opset is the version of ONNX's operators that lowerings are written in.
const opset = 26

// value is a value of the IR. One that stands for a tensor of the file has its declaration, and of
// any other nothing is known unless a method says so. A nil value is an absent input.
type value struct {
	name string
	declaration
	variable *variable // that it is a handle of
	madeUp   bool      // nothing but this value and its node has its name yet
	output   int       // its position among the outputs of that node
}

// of says what a new value holds, and returns it.
func (v *value) of(elem tensor.Type, q *quantization) *value {
	v.elem, v.quantization = elem, q
	return v
}

// builder adds nodes to a graph. After a fault it may go on, since all that it adds is discarded.
type builder struct {
	*reader
	constants map[string]*tensor.Tensor // of the outermost graph, which the inner ones capture
	block     *block
	label     string // that the nodes are given as their name
}

// newName returns a name that no other value of the model has.
func (r *reader) newName(prefix string) string {
	for {
		r.names++
		if name := prefix + "#" + strconv.Itoa(r.names); !r.Spend(flat.ItemCost+len(prefix)) || !r.titles[name] {
			return name
		}
	}
}

// add adds a node of one output, and returns that output.
func (b *builder) add(op graph.Op, attrs graph.Attrs, inputs ...*value) *value {
	return b.addMany(op, attrs, 1, inputs...)[0]
}

// addMany is add for a node of several outputs.
func (b *builder) addMany(op graph.Op, attrs graph.Attrs, outputs int, inputs ...*value) []*value {
	b.Spend(flat.ItemCost + len(inputs))
	node := graph.NodeDef{Name: b.label, Op: op, Version: opset, Attrs: attrs, Inputs: make([]string, len(inputs)), Outputs: make([]string, outputs)}
	for i, v := range inputs {
		if v != nil {
			node.Inputs[i] = v.name
		}
	}
	values := make([]*value, outputs)
	for i := range values {
		node.Outputs[i] = b.newName("")
		values[i] = &value{name: node.Outputs[i], output: i, madeUp: true}
	}
	b.block.def.Nodes = append(b.block.def.Nodes, node)
	return values
}

// named returns the value under another name, which its node gets if nothing has read it yet.
func (b *builder) named(v *value, name string) *value {
	last := func() []string { return b.block.def.Nodes[len(b.block.def.Nodes)-1].Outputs }
	if !v.madeUp || v.output >= len(last()) || last()[v.output] != v.name {
		data, handle := v.data, v.variable
		v = b.add("Identity", nil, v)
		v.data, v.variable = data, handle
	}
	last()[v.output], v.name, v.madeUp = name, name, false
	return v
}

// constant returns a value that is always t, and whose declaration says so.
func (b *builder) constant(t *tensor.Tensor) *value {
	v := &value{name: b.newName(""), declaration: declaration{elem: t.Type, ranked: true, shape: t.Shape, data: t}}
	b.constants[v.name] = t
	return v
}

// ints returns a constant list of int64, such as axes or sizes.
func (b *builder) ints(elements ...int) *value {
	return b.constant(tensor.Vector(tensor.Int64s(elements)...))
}

// number returns a constant scalar.
func (b *builder) number(t tensor.Type, x float64) *value {
	if t.Encoded() || !t.Supported() {
		t = tensor.Float32 // The node that is given both reports the mismatch.
	}
	return b.constant(tensor.Narrow(t, tensor.Shape{}, []float64{x}))
}

// known returns the elements of a value, if it is a constant of integers.
func (b *builder) known(v *value) ([]int, bool) {
	if v.data == nil || !isInteger(v.elem) || !b.Spend(2*tensor.Int64.Size()*v.data.Shape.Count()) {
		return nil, false
	}
	return widen(tensor.Widen[int64](v.data)), true
}

// cast converts the elements of a value, with no regard to its quantization.
func (b *builder) cast(v *value, t tensor.Type) *value {
	if v.elem == t {
		return v
	}
	return b.add("Cast", graph.Attrs{"to": int64(t)}, v).of(t, nil)
}

// list joins the elements of values of integers in one list of int64, which is constant if they all are.
func (b *builder) list(parts ...*value) *value {
	var elements []int
	lists, constant := make([]*value, len(parts)), true
	for _, part := range parts {
		known, ok := b.known(part)
		elements, constant = append(elements, known...), constant && ok
	}
	if constant {
		return b.ints(elements...)
	}
	for i, part := range parts {
		if lists[i] = b.cast(part, tensor.Int64); len(part.shape) != 1 {
			lists[i] = b.add("Reshape", nil, lists[i], b.ints(-1))
		}
	}
	return b.add("Concat", graph.Attrs{"axis": int64(0)}, lists...).asList()
}

// asList says that a new value is a list of int64.
func (v *value) asList() *value {
	v.elem, v.ranked, v.shape = tensor.Int64, true, tensor.Shape{1}
	return v
}

// item returns the i-th element of a value of integers, as a list that is constant if the value is.
func (b *builder) item(v *value, i int) *value {
	if elements, ok := b.known(v); ok && i < len(elements) {
		return b.ints(elements[i])
	}
	return b.add("Gather", nil, b.list(v), b.ints(i)).asList()
}

// sizes returns the sizes of the axes from first up to end, which may count from the last.
// It serves free sizes, and the optimizer folds those that are fixed.
func (b *builder) sizes(v *value, first, end int) *value {
	return b.add("Shape", graph.Attrs{"start": int64(first), "end": int64(end)}, v).asList()
}

// size returns the size of one axis, as a list.
func (b *builder) size(v *value, axis int) *value {
	if axis == -1 {
		return b.sizes(v, axis, tensor.MaxRank)
	}
	return b.sizes(v, axis, axis+1)
}

// move adds an operator that only moves the elements of x, and so keeps its type and its quantization.
func (b *builder) move(op graph.Op, attrs graph.Attrs, x *value, others ...*value) *value {
	return b.add(op, attrs, append([]*value{x}, others...)...).of(x.elem, x.quantization)
}

// reshape gives a value the listed sizes, among which 0 stands for itself.
func (b *builder) reshape(v *value, sizes ...*value) *value {
	return b.move("Reshape", graph.Attrs{"allowzero": int64(1)}, v, b.list(sizes...))
}

// slice returns the part of an axis from first up to end, which may count from the last.
func (b *builder) slice(v *value, axis, first, end int) *value {
	return b.move("Slice", nil, v, b.ints(first), b.ints(end), b.ints(axis))
}

func (b *builder) concat(axis int, parts ...*value) *value {
	return b.move("Concat", graph.Attrs{"axis": int64(axis)}, parts[0], parts[1:]...)
}

// split cuts an axis into equal parts.
func (b *builder) split(v *value, axis, parts int) []*value {
	return b.addMany("Split", graph.Attrs{"axis": int64(axis), "num_outputs": int64(parts)}, parts, v)
}

// transpose takes the quantization along, so that weights stay codes until their product reads them.
func (b *builder) transpose(v *value, perm ...int) *value {
	if v.quantization != nil && v.quantization.block > 0 {
		v = b.real(v)
	}
	y := b.move("Transpose", graph.Attrs{"perm": tensor.Int64s(perm)}, v)
	if q := v.quantization; q != nil && len(q.scale.Shape) > 0 {
		y.quantization = &quantization{scale: q.scale, zero: q.zero, axis: slices.Index(perm, q.axis)}
	}
	return y
}

// channelsFirst gives an image, or any value of that rank, the layout of the IR's operators.
func (b *builder) channelsFirst(v *value, rank int) *value {
	return b.transpose(v, tensor.ChannelsLast(rank).Inverse()...)
}

func (b *builder) channelsLast(v *value, rank int) *value {
	return b.transpose(v, tensor.ChannelsLast(rank)...)
}
