package plaitfile

import (
	"maps"
	"slices"

	"github.com/plait-runtime/plait/core/format/internal/flat"
	"github.com/plait-runtime/plait/core/format/plaitfile/internal/fbs"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func (e *encoder) attributes(attrs graph.Attrs) []*fbs.AttributeT {
	return each(slices.Sorted(maps.Keys(attrs)), func(name string) *fbs.AttributeT {
		a := &fbs.AttributeT{Name: name}
		switch value := attrs[name].(type) {
		case int64:
			a.Kind, a.Ints = fbs.KindInt, []int64{value}
		case []int64:
			a.Kind, a.Ints = fbs.KindInts, orNil(value)
		case float32:
			a.Kind, a.Floats = fbs.KindFloat, []float32{value}
		case []float32:
			a.Kind, a.Floats = fbs.KindFloats, orNil(value)
		case string:
			a.Kind, a.Strings = fbs.KindString, []string{value}
		case []string:
			a.Kind, a.Strings = fbs.KindStrings, orNil(value)
		case *tensor.Tensor:
			a.Kind, a.Tensor = fbs.KindTensor, e.tensor(value)
		case tensor.Type:
			a.Kind, a.Type = fbs.KindType, encodeType(value)
		case *graph.Def:
			a.Kind, a.Graph = fbs.KindGraph, e.graph(value)
		case graph.Reference:
			a.Kind, a.Strings = fbs.KindReference, []string{string(value)}
		case graph.Opaque:
			a.Kind, a.Strings = fbs.KindOpaque, []string{string(value)}
		default:
			e.fail(graph.Unsupportedf("attribute %q is a %T, which a .plait file cannot hold", name, value))
		}
		return a
	})
}

// attributes reads those of a node in the given graph, which takes note of the graphs among them.
func (d *decoder) attributes(length int, at func(*fbs.Attribute, int) bool, within *nested) (attrs graph.Attrs) {
	for a := range flat.Tables(&d.Budget, length, at) {
		name := d.Text(a.Name())
		if attrs == nil {
			attrs = graph.Attrs{}
		} else if attrs[name] != nil {
			d.damaged("attribute %q is defined twice", name)
		}
		attrs[name] = d.value(a, within)
	}
	return attrs
}

func (d *decoder) value(a *fbs.Attribute, within *nested) any {
	ints := func() []int64 { return flat.Numbers(&d.Budget, a.IntsLength(), a.Ints) }
	floats := func() []float32 { return flat.Numbers(&d.Budget, a.FloatsLength(), a.Floats) }
	texts := func() []string { return append([]string{}, d.Texts(a.StringsLength(), a.Strings)...) }
	switch a.Kind() {
	case fbs.KindInt:
		return pick(d, ints(), 0, "integer")
	case fbs.KindInts:
		return ints()
	case fbs.KindFloat:
		return pick(d, floats(), 0, "float")
	case fbs.KindFloats:
		return floats()
	case fbs.KindString:
		return pick(d, texts(), 0, "string")
	case fbs.KindStrings:
		return texts()
	case fbs.KindTensor:
		return d.tensor(a.Tensor(nil))
	case fbs.KindType:
		return d.typeOf(a.Type(nil))
	case fbs.KindGraph:
		return d.inner(a.Graph(), within)
	case fbs.KindReference:
		return graph.Reference(pick(d, texts(), 0, "string"))
	case fbs.KindOpaque:
		return graph.Opaque(pick(d, texts(), 0, "string"))
	}
	d.damaged("an attribute is of kind %d", a.Kind())
	return nil
}
