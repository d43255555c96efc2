package main

// #include "exports.h"
import "C"

import (
	"bytes"

	"github.com/plait-runtime/plait/core/tensor"
)

// view describes values as plait.h does, which shows nothing of how the core encodes them.
// The descriptions point into its arena, and to numbers where they lie.
type view struct {
	arena
	// structSize is that of the caller's plait_tensor, which may copy an item to one and pass that back.
	structSize uintptr
	// The maps of a sequence mostly have the same keys, and then share their description.
	keys          *tensor.Tensor
	describedKeys *C.plait_tensor
}

// describeFor returns a description to fill `out` with. The value's data must be C's memory, or pinned.
func (v *view) describeFor(out *C.plait_tensor, t *tensor.Tensor) (_ *C.plait_tensor, err error) {
	if v.structSize, err = sizeOf("tensor", "tensor", out); err != nil {
		return nil, err
	}
	return v.describe(t)
}

func (v *view) describe(t *tensor.Tensor) (*C.plait_tensor, error) {
	sizes := t.Shape
	if t.Type.IsContainer() {
		sizes = tensor.Shape{0}
	}
	shape, err := list[int](&v.arena, len(sizes))
	if err != nil {
		return nil, err
	}
	copy(shape, sizes)
	described, err := list[C.plait_tensor](&v.arena, 1)
	if err != nil {
		return nil, err
	}
	d := &described[0]
	*d = C.plait_tensor{
		struct_size: C.size_t(v.structSize),
		_type:       publicType(t.Type),
		rank:        C.size_t(len(shape)),
		shape:       (*C.int64_t)(addressOf(shape)),
		device:      hostName,
	}
	switch {
	case t.Type.IsContainer():
		err = v.describeItems(d, t)
	case t.Type == tensor.String:
		err = v.describeStrings(d, t)
	default:
		d.data, d.bytes = addressOf(t.Data), C.size_t(len(t.Data))
	}
	return d, err
}

func (v *view) describeStrings(d *C.plait_tensor, t *tensor.Tensor) error {
	table, err := list[C.plait_string](&v.arena, t.Shape.Count())
	if err != nil {
		return err
	}
	for i, s := range tensor.Strings(t) {
		chars, err := v.bytes(len(s)+1, 1)
		if err != nil {
			return err
		}
		chars[copy(chars, s)] = 0
		table[i] = C.plait_string{data: (*C.char)(addressOf(chars)), bytes: C.size_t(len(s))}
	}
	d.data, d.bytes = addressOf(table), C.size_t(len(table))*C.sizeof_plait_string
	return nil
}

func (v *view) describeItems(d *C.plait_tensor, t *tensor.Tensor) error {
	items, err := list[*C.plait_tensor](&v.arena, tensor.ItemCount(t))
	if err != nil {
		return err
	}
	for i := range items {
		describe := v.describe
		if t.Type.IsMap() && i == 0 {
			describe = v.describeKeys
		}
		if items[i], err = describe(tensor.Item(t, i)); err != nil {
			return err
		}
	}
	d.data, d.items, d.item_count = addressOf(items), (**C.plait_tensor)(addressOf(items)), C.size_t(len(items))
	return nil
}

func (v *view) describeKeys(keys *tensor.Tensor) (*C.plait_tensor, error) {
	if last := v.keys; last == nil || last.Type != keys.Type || last.Shape.Count() != keys.Shape.Count() ||
		!bytes.Equal(last.Data, keys.Data) {
		described, err := v.describe(keys)
		if err != nil {
			return nil, err
		}
		v.keys, v.describedKeys = keys, described
	}
	return v.describedKeys, nil
}
