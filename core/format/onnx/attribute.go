package onnx

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/format/internal/define"
	"github.com/plait-runtime/plait/core/graph"
)

// typeOfField gives the type of attribute whose value each field holds.
var typeOfField = [...]define.AttrType{
	attrFloat: define.AttrFloat, attrFloats: define.AttrFloats,
	attrInt: define.AttrInt, attrInts: define.AttrInts,
	attrString: define.AttrString, attrStrings: define.AttrStrings,
	attrTensor: define.AttrTensor, attrTensors: define.AttrTensors,
	attrGraph: define.AttrGraph, attrGraphs: define.AttrGraphs,
	attrTypeProto: define.AttrTypeProto, attrTypeProtos: define.AttrTypeProtos,
	attrSparseTensor: define.AttrSparseTensor, attrSparseTensors: define.AttrSparseTensors,
}

// attribute has room for a value of each type, since the tag that picks one may come last.
type attribute struct {
	float     float32
	int       int64
	text      string
	messages  [define.AttrTypeProtos]field // by type
	floats    []float32
	ints      []int64
	strings   []string
	reference string
}

func (r *reader) addAttribute(attrs graph.Attrs, message field) error {
	var name string
	var tagged, found define.AttrType
	a := attribute{floats: []float32{}, ints: []int64{}, strings: []string{}}
	for f := range message.fields() {
		switch f.number {
		case attrName:
			name = f.text()
		case attrType:
			tagged = define.AttrType(f.int())
		case attrReference:
			a.reference = f.text()
		case attrFloat:
			a.float = f.float()
		case attrInt:
			a.int = f.int()
		case attrString:
			a.text = f.text()
		case attrTensor, attrSparseTensor, attrGraph, attrTypeProto:
			a.messages[typeOfField[f.number]] = f
		case attrFloats:
			for number := range f.floats() {
				a.floats = appendDoubling(a.floats, number)
			}
		case attrInts:
			for number := range f.varints() {
				a.ints = appendDoubling(a.ints, number)
			}
		case attrStrings:
			a.strings = appendDoubling(a.strings, f.text())
		}
		if int(f.number) < len(typeOfField) {
			found = cmp.Or(typeOfField[f.number], found)
		}
	}
	// The oldest files have no tags.
	return define.Attr(attrs, name, func() (any, error) { return r.value(&a, cmp.Or(tagged, found)) })
}

// appendDoubling is append for the lists of a forest, which have millions of fields. Growing by a
// quarter, as append does, would copy each five times.
func appendDoubling[E any](list []E, element E) []E {
	if len(list) == cap(list) {
		list = slices.Grow(list, len(list)+1)
	}
	return append(list, element)
}

func (r *reader) value(a *attribute, t define.AttrType) (any, error) {
	if a.reference != "" && !r.inFunction {
		return nil, fmt.Errorf("it refers to attribute %q of a function, and is in none", a.reference)
	}
	if a.reference != "" {
		return graph.Reference(a.reference), nil
	}
	switch t {
	case define.AttrFloat:
		return a.float, nil
	case define.AttrInt:
		return a.int, nil
	case define.AttrString:
		return a.text, nil
	case define.AttrFloats:
		return a.floats, nil
	case define.AttrInts:
		return a.ints, nil
	case define.AttrStrings:
		return a.strings, nil
	case define.AttrTensor, define.AttrSparseTensor, define.AttrGraph, define.AttrTypeProto:
		return r.messageValue(a.messages[t], t)
	}
	return t.Opaque(), nil
}

func (r *reader) messageValue(message field, t define.AttrType) (value any, err error) {
	switch {
	case !message.present():
		err = define.ErrNoValue
	case t == define.AttrTensor:
		_, value, err = r.tensor(message)
	case t == define.AttrSparseTensor:
		_, value, err = r.sparse(message)
	case t == define.AttrGraph:
		value, err = r.graph(message)
	default:
		var p graph.Port
		if declare(&p, message, 0); p.Type == 0 {
			return t.Opaque(), nil
		}
		value = p.Type
	}
	return value, err
}
