package define

import (
	"errors"
	"fmt"

	"github.com/plait-runtime/plait/core/graph"
)

// AttrType is the type tag of an attribute, numbered as both formats number it.
type AttrType int32

// The types of attribute.
const (
	AttrUndefined AttrType = iota
	AttrFloat
	AttrInt
	AttrString
	AttrTensor
	AttrGraph
	AttrFloats
	AttrInts
	AttrStrings
	AttrTensors
	AttrGraphs
	AttrSparseTensor
	AttrSparseTensors
	AttrTypeProto
	AttrTypeProtos
)

var opaqueKinds = map[AttrType]graph.Opaque{
	AttrUndefined:     "value of no type",
	AttrTensors:       "list of tensors",
	AttrGraphs:        "list of graphs",
	AttrSparseTensors: "list of sparse tensors",
	AttrTypeProto:     "type that is not supported",
	AttrTypeProtos:    "list of types",
}

// Opaque returns what stands for an attribute of a type that has no Go form.
func (t AttrType) Opaque() graph.Opaque {
	if kind, ok := opaqueKinds[t]; ok {
		return kind
	}
	return graph.Opaque(fmt.Sprintf("value of type %d", t))
}

// ErrNoValue is the error for an attribute that lacks the tensor or graph that its tag promises.
var ErrNoValue = errors.New("it has no value")

// Attr adds an attribute, or says which attribute could not be read.
func Attr(attrs graph.Attrs, name string, read func() (any, error)) error {
	if attrs[name] != nil {
		return fmt.Errorf("attribute %q is defined twice", name)
	}
	value, err := read()
	if err != nil {
		return fmt.Errorf("attribute %q: %w", name, err)
	}
	attrs[name] = value
	return nil
}
