package engine

import (
	"slices"

	"github.com/plait-runtime/plait/core/tensor"
)

// Compose describes a container of a caller's items. The core takes a container on trust, so this
// is where they are held against its type.
func Compose(t tensor.Type, items []*tensor.Tensor) (tensor.Encoding, error) {
	fail := func(format string, args ...any) (tensor.Encoding, error) {
		return tensor.Encoding{}, Errorf(InvalidArgument, format, args...)
	}
	switch {
	case !t.IsContainer() || !t.Supported():
		return fail("%v is not the type of a container that Plait has", t)
	case t.IsOptional() && len(items) > 1:
		return fail("an optional has one item or none, but there are %d", len(items))
	case t.IsMap() && len(items) != 2:
		return fail("a map has 2 items, its keys and its values, but there are %d", len(items))
	}
	for i, item := range items {
		expected := t.Item()
		if t.IsMap() && i == 0 {
			expected = t.Key()
		}
		if item.Type != expected {
			return fail("item %d: type %v, expected %v", i, item.Type, expected)
		}
		if err := item.Check(); err != nil {
			return fail("item %d: %w", i, err)
		}
	}
	if t.IsMap() && (len(items[0].Shape) != 1 || !slices.Equal(items[0].Shape, items[1].Shape)) {
		return fail("a map's keys and values have the shapes %v and %v, expected vectors of one length",
			items[0].Shape, items[1].Shape)
	}
	return tensor.EncodeItems(t, items...), nil
}
