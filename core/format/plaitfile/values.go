package plaitfile

import (
	"slices"

	"github.com/plait-runtime/plait/core/format/internal/define"
	"github.com/plait-runtime/plait/core/format/internal/flat"
	"github.com/plait-runtime/plait/core/format/plaitfile/internal/fbs"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// encodeType spells a type out, since the bits of a container's tensor.Type may change.
func encodeType(t tensor.Type) *fbs.TypeT {
	if t == 0 {
		return nil
	}
	encoded := &fbs.TypeT{}
	for ; t.IsContainer(); t = t.Item() {
		container := fbs.ContainerSequence
		if t.IsOptional() {
			container = fbs.ContainerOptional
		} else if t.IsMap() {
			container, encoded.Key = fbs.ContainerMap, int32(t.Key())
		}
		encoded.Containers = append(encoded.Containers, container)
	}
	encoded.Element = int32(tensor.Numbered(int64(t)))
	return encoded
}

func (d *decoder) typeOf(encoded *fbs.Type) tensor.Type {
	if encoded == nil {
		return 0
	}
	t, containers := tensor.Numbered(int64(encoded.Element())), encoded.ContainersBytes()
	d.Spend(len(containers))
	for _, container := range slices.Backward(containers) {
		switch fbs.Container(container) {
		case fbs.ContainerSequence:
			t = tensor.SequenceOf(t)
		case fbs.ContainerOptional:
			t = tensor.OptionalOf(t)
		case fbs.ContainerMap:
			t = define.MapFrom(int64(encoded.Key()))(t)
		default:
			d.damaged("a type has container %d", container)
		}
	}
	return t
}

func (e *encoder) tensor(t *tensor.Tensor) *fbs.TensorT {
	encoded := &fbs.TensorT{Type: encodeType(t.Type), Shape: orNil(tensor.Int64s(t.Shape)), Blob: -1}
	switch {
	case t.Type == tensor.String:
		encoded.Strings = orNil(tensor.Strings(t))
	case t.Type.IsContainer():
		encoded.Items = each(tensor.Items(t), e.tensor)
	default:
		encoded.Blob = e.add(t.Data)
	}
	return encoded
}

// tensor returns a checked constant, or after a fault an empty one.
func (d *decoder) tensor(encoded *fbs.Tensor) *tensor.Tensor {
	if encoded == nil {
		d.damaged("a constant has no value")
		return &tensor.Tensor{}
	}
	element := d.typeOf(encoded.Type(nil))
	if element.IsContainer() {
		return d.container(element, encoded)
	}
	t, err := define.Tensor("", int64(element), d.shape(encoded.ShapeLength(), encoded.Shape), define.Content{
		Bytes:   func(int) ([]byte, error) { return d.blob(encoded.Blob()), nil },
		Strings: func() []string { return d.Texts(encoded.StringsLength(), encoded.Strings) },
	})
	if err != nil {
		d.damaged("a constant is wrong: %w", err)
		return &tensor.Tensor{}
	}
	return t
}

func (d *decoder) shape(length int, at func(int) int64) tensor.Shape {
	shape := tensor.Shape{}
	for _, size := range flat.Numbers(&d.Budget, length, at) {
		shape = append(shape, int(size))
	}
	return shape
}

// container checks each item's type before it reads the item, which bounds the depth.
func (d *decoder) container(t tensor.Type, encoded *fbs.Tensor) *tensor.Tensor {
	var items []*tensor.Tensor
	for item := range flat.Tables(&d.Budget, encoded.ItemsLength(), encoded.Items) {
		expected := t.Item()
		if t.IsMap() && items == nil {
			expected = t.Key()
		}
		if d.typeOf(item.Type(nil)) != expected {
			d.damaged("a constant of type %v has an item of another", t)
			break
		}
		items = append(items, d.tensor(item))
		d.Spend(len(items[len(items)-1].Data))
	}
	if !t.Supported() || t.IsOptional() && len(items) > 1 ||
		t.IsMap() && (len(items) != 2 || len(items[0].Shape) != 1 || !slices.Equal(items[0].Shape, items[1].Shape)) {
		d.damaged("the items of a constant do not make a %v", t)
	}
	if d.Fault() != nil {
		return &tensor.Tensor{}
	}
	return tensor.EncodeItems(t, items...).Tensor()
}

// portKinds is in the order of fbs.PortKind.
var portKinds = []graph.Kind{graph.KindTensor, graph.KindSparse, graph.KindCustom}

func encodePort(p graph.Port) *fbs.PortT {
	encoded := &fbs.PortT{
		Name: p.Name, Kind: fbs.PortKind(slices.Index(portKinds, p.Kind)), Type: encodeType(p.Type), Ranked: p.Ranked,
		Axes: each(p.Axes, func(a graph.Axis) *fbs.AxisT { return &fbs.AxisT{Size: int64(a.Size), Name: a.Name} }),
	}
	if q := p.Quantization; q != nil {
		encoded.Quantization = &fbs.QuantizationT{Scales: q.Scales, ZeroPoints: q.ZeroPoints, Axis: int32(q.Axis)}
	}
	return encoded
}

func (d *decoder) port(encoded *fbs.Port) graph.Port {
	p := graph.Port{
		Name: d.Text(encoded.Name()), Kind: pick(d, portKinds, int32(encoded.Kind()), "kind of port"),
		Type: d.typeOf(encoded.Type(nil)), Ranked: encoded.Ranked(),
	}
	p.Axes = list(d, encoded.AxesLength(), encoded.Axes, func(a *fbs.Axis) graph.Axis {
		if a.Size() < 0 {
			return graph.Axis{Size: graph.Free, Name: d.Text(a.Name())}
		}
		return graph.Axis{Size: int(a.Size())}
	})
	if !p.Ranked && p.Axes != nil {
		d.damaged("%q has axes, and no rank", p.Name)
	}
	if q := encoded.Quantization(nil); q != nil {
		p.Quantization = &graph.Quantization{
			Scales:     flat.Numbers(&d.Budget, q.ScalesLength(), q.Scales),
			ZeroPoints: flat.Numbers(&d.Budget, q.ZeroPointsLength(), q.ZeroPoints),
			Axis:       int(q.Axis()),
		}
	}
	return p
}
