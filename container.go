package plait

import (
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/engine"
)

// SequenceOf returns the type of a sequence, which has any number of items: tensors or maps.
func SequenceOf(item Type) Type { return Type(tensor.SequenceOf(tensor.Type(item))) }

// MapOf returns the type of a map, whose two items are vectors: the keys, and their values.
func MapOf(key, value Type) Type { return Type(tensor.MapOf(tensor.Type(key), tensor.Type(value))) }

// OptionalOf returns the type of an optional, which has one item or none.
func OptionalOf(item Type) Type { return Type(tensor.OptionalOf(tensor.Type(item))) }

// Container returns a sequence, a map or an optional, with a copy of the items.
func Container(t Type, items ...*Value) (*Value, error) {
	tensors := make([]*tensor.Tensor, len(items))
	for i, item := range items {
		if item == nil {
			return nil, engine.Errorf(engine.InvalidArgument, "item %d is nil", i)
		}
		tensors[i] = &item.tensor
	}
	encoding, err := engine.Compose(tensor.Type(t), tensors)
	if err != nil {
		return nil, err
	}
	return &Value{*encoding.Tensor()}, nil
}

// Items returns what a container holds, without a copy. It fails for a tensor.
func Items(v *Value) ([]*Value, error) {
	if !v.tensor.Type.IsContainer() {
		return nil, v.isNot("items")
	}
	items := make([]*Value, tensor.ItemCount(&v.tensor))
	for i := range items {
		items[i] = &Value{*tensor.Item(&v.tensor, i)}
	}
	return items, nil
}
