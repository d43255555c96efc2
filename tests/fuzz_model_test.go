package tests

import (
	"io/fs"
	"maps"
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/expand"
	"github.com/plait-runtime/plait/core/format"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

// These twist a model, whatever its format.

// mostElements bounds the constants that twists make.
const mostElements = 1 << 14

// integer returns another number: mostly a near or a small one, or else one at which arithmetic overflows.
func (d dice) integer(old int64) int64 {
	if d.IntN(4) > 0 {
		return roll(d, 0, 0, 1, -1, 2, -2, old+1, old-1, -old, 2*old, d.Int64N(10), d.Int64N(40))
	}
	return roll[int64](d, 1, 1, -1)<<roll(d, 7, 8, 16, 24, 31, 32, 40, 61, 62, 63, 63) + roll[int64](d, -1, 0, 1)
}

func (d dice) float() float64 {
	return roll(d, 0, 1, -1, 0.5, 2, 3, 1e-30, 1e10, -1e10, 3e38, -3e38, math.Inf(1), math.Inf(-1), math.NaN())
}

func (d dice) elementType() tensor.Type {
	if t := tensor.Type(d.IntN(40)); t.Supported() {
		return t
	}
	return roll(d, tensor.Float32, tensor.Int64, tensor.Int8, tensor.Uint8)
}

// twistList returns a list with one item changed, added or dropped, or with all changed or dropped.
func twistList[T any](d dice, list []T, change func(T) T) []T {
	list = slices.Clone(list)
	at, choice := d.IntN(max(len(list), 1)), d.IntN(10)
	switch {
	case len(list) == 0 || choice == 0:
		return slices.Insert(list, at, change(roll(d, list...)))
	case choice == 1:
		return slices.Delete(list, at, at+1)
	case choice == 2:
		return slices.Repeat([]T{change(list[at])}, roll(d, 0, len(list), len(list)))
	}
	list[at] = change(list[at])
	return list
}

// tensor returns one of small elements, which are valid indices. Now and then one is extreme.
func (d dice) tensor(t tensor.Type, shape tensor.Shape) *tensor.Tensor {
	elements := make([]float64, shape.Count())
	for i := range elements {
		elements[i] = float64(i % 2)
	}
	if d.IntN(4) == 0 {
		return d.twistElement(filled(t, shape, elements))
	}
	return filled(t, shape, elements)
}

// filled returns a tensor that repeats the elements.
func filled(t tensor.Type, shape tensor.Shape, elements []float64) *tensor.Tensor {
	elements = append(elements, 1)[:max(len(elements), 1)]
	if t == tensor.String {
		return graphtest.Strings(shape, slices.Repeat([]string{"a", "", "1 é"}, shape.Count())[:shape.Count()]...)
	}
	return tensor.Narrow(t, shape, slices.Repeat(elements, shape.Count()/len(elements)+1)[:shape.Count()])
}

func (d dice) twistElement(t *tensor.Tensor) *tensor.Tensor {
	if t.Type.Encoded() || len(t.Data) == 0 {
		return t
	}
	t, at := t.Clone(), d.IntN(t.Shape.Count())
	if t.Type == tensor.Int64 || t.Type == tensor.Int32 || d.IntN(3) == 0 {
		tensor.Store(t, at, []int64{d.integer(tensor.Widen[int64](t)[at])})
	} else {
		tensor.Store(t, at, []float64{d.float()})
	}
	return t
}

// twistTensor changes an element, the shape or the type, and leaves data of the right size.
func (d dice) twistTensor(t *tensor.Tensor) *tensor.Tensor {
	if !t.Type.Supported() || t.Type.IsContainer() || t.Shape.Count() > mostElements {
		return t
	}
	to, shape := t.Type, t.Shape
	switch d.IntN(8) {
	case 0:
		to = d.elementType()
	case 1, 2, 3:
		shape = twistList(d, shape, func(size int) int { return int(d.integer(int64(size))) })
	default:
		return d.twistElement(t)
	}
	if size, err := shape.Bytes(tensor.Uint8); err != nil || size > mostElements {
		return d.twistElement(t)
	}
	if t.Type == tensor.String {
		return filled(to, shape, nil)
	}
	return filled(to, shape, tensor.Widen[float64](t))
}

func (d dice) twistAttribute(value any) any {
	switch value := value.(type) {
	case int64:
		return d.integer(value)
	case []int64:
		return twistList(d, value, d.integer)
	case float32:
		return float32(d.float())
	case []float32:
		return twistList(d, value, func(float32) float32 { return float32(d.float()) })
	case []string:
		return twistList(d, value, func(string) string { return roll(d, value...) })
	case string:
		return string(twistList(d, []byte(value), func(byte) byte { return roll(d, []byte(value)...) }))
	case *tensor.Tensor:
		return d.twistTensor(value)
	}
	return value
}

func (d dice) twistPort(p *graph.Port) {
	switch d.IntN(8) {
	case 0:
		p.Type = roll(d, d.elementType(), d.elementType(), tensor.SequenceOf(p.Type), tensor.OptionalOf(p.Type))
	case 1:
		p.Ranked, p.Axes = false, nil
	case 2:
		p.Axes = twistList(d, p.Axes, func(graph.Axis) graph.Axis { return graph.Axis{Size: graph.Free, Name: roll(d, "", "n")} })
	default:
		p.Axes = twistList(d, p.Axes, func(a graph.Axis) graph.Axis { return graph.Axis{Size: int(d.integer(int64(a.Size)))} })
	}
}

var (
	operators       = slices.Concat(slices.Sorted(maps.Keys(ops.Portable)), slices.Sorted(maps.Keys(expand.All)))
	usualAttributes = graph.Attrs{
		"axis": int64(0), "axes": []int64{0}, "keepdims": int64(0), "group": int64(1), "ceil_mode": int64(0), "layout": int64(0),
		"strides": []int64{2, 2}, "dilations": []int64{2, 2}, "pads": []int64{1, 1, 1, 1}, "output_padding": []int64{1, 1},
	}
)

// twistGraph changes one thing in a graph, or in one that lies in it.
func (d dice) twistGraph(def *graph.Def) {
	if len(def.Nodes) == 0 {
		return
	}
	n, other := &def.Nodes[d.IntN(len(def.Nodes))], roll(d, def.Nodes...)
	attribute, input := roll(d, slices.Sorted(maps.Keys(n.Attrs))...), roll(d, n.Inputs...)
	port := slices.IndexFunc(def.Inputs, func(p graph.Port) bool { return p.Name == input })
	inner, _ := n.Attrs[attribute].(*graph.Def)
	switch choice := d.IntN(32); {
	case choice >= 26:
		d.resize(def)
	case choice >= 23:
		name := roll(d, slices.Sorted(maps.Keys(usualAttributes))...)
		n.Attrs[name] = d.twistAttribute(usualAttributes[name])
	case choice >= 21:
		n.Op, n.Attrs = roll(d, operators...), roll(d, n.Attrs, graph.Attrs{})
	case choice < 8 && inner != nil:
		d.twistGraph(inner)
	case choice < 6 && attribute != "":
		n.Attrs[attribute] = d.twistAttribute(n.Attrs[attribute])
	case choice < 14 && def.Constants[input] != nil:
		if def.Constants[input] = d.twistTensor(def.Constants[input]); port >= 0 {
			def.Inputs[port] = graph.Port{Name: input, Type: def.Constants[input].Type}
		}
	case choice < 14 && port >= 0:
		d.twistPort(&def.Inputs[port])
	case choice < 16:
		n.Inputs = twistList(d, n.Inputs, func(string) string { return roll(d, "", roll(d, other.Inputs...), roll(d, other.Outputs...)) })
	case choice == 16:
		n.Outputs = twistList(d, n.Outputs, func(name string) string { return roll(d, "", name+"'") })
		def.Outputs = twistList(d, def.Outputs, func(p graph.Port) graph.Port {
			p.Name = roll(d, n.Outputs...)
			return p
		})
	case choice == 17:
		delete(n.Attrs, attribute)
	case choice == 18:
		def.Nodes[0].Version = 1 + d.IntN(27)
	case port < 0 && def.Constants[input] != nil:
		def.Inputs = append(def.Inputs, graph.Port{Name: input, Type: def.Constants[input].Type})
	case len(def.Inputs) > 0:
		d.retype(def)
	}
}

// resize changes one size wherever it is, since that leaves most graphs valid.
func (d dice) resize(def *graph.Def) {
	var sizes []*int
	for _, port := range def.Inputs {
		for axis := range port.Axes {
			sizes = append(sizes, &port.Axes[axis].Size)
		}
	}
	if len(sizes) == 0 {
		return
	}
	from := *roll(d, sizes...)
	to := int(d.integer(int64(from)))
	for _, size := range sizes {
		if *size == from {
			*size = to
		}
	}
	for _, name := range slices.Sorted(maps.Keys(def.Constants)) {
		t := def.Constants[name]
		shape := slices.Clone(t.Shape)
		for axis, size := range shape {
			if size == from {
				shape[axis] = to
			}
		}
		if size, err := shape.Bytes(tensor.Uint8); err == nil && size <= mostElements && t.Type.Bits() > 0 && t.Shape.Count() <= mostElements {
			def.Constants[name] = filled(t.Type, shape, tensor.Widen[float64](t))
		} else if !slices.Equal(shape, t.Shape) { // An input needs no data.
			delete(def.Constants, name)
			if !slices.ContainsFunc(def.Inputs, func(p graph.Port) bool { return p.Name == name }) {
				def.Inputs = append(def.Inputs, graph.Port{Name: name, Type: t.Type, Ranked: true})
				for _, size := range shape {
					def.Inputs[len(def.Inputs)-1].Axes = append(def.Inputs[len(def.Inputs)-1].Axes, graph.Axis{Size: size})
				}
			}
		}
	}
}

// retype changes one type wherever it is, since most operators want the same of all their inputs.
func (d dice) retype(def *graph.Def) {
	from, to := roll(d, def.Inputs...).Type, d.elementType()
	for i := range def.Inputs {
		if def.Inputs[i].Type == from {
			def.Inputs[i].Type = to
		}
	}
	for name, t := range def.Constants {
		if t.Type == from && from.Bits() > 0 && t.Shape.Count() <= mostElements {
			def.Constants[name] = filled(to, t.Shape, tensor.Widen[float64](t))
		}
	}
	for i := range def.Outputs {
		def.Outputs[i].Type = 0
	}
}

func readModel(file []byte) (*graph.Model, error) {
	return format.Read(file, func(string) ([]byte, error) { return nil, fs.ErrNotExist })
}

func (d dice) twistModel(file []byte, write func(*graph.Model) []byte) []byte {
	model, err := readModel(file)
	if err != nil {
		return file
	}
	d.twistGraph(model.Main)
	return write(model)
}
