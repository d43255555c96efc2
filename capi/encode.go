package main

// #include "exports.h"
import "C"

import (
	"cmp"
	"fmt"
	"unsafe"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/engine"
)

// checkStringTable checks a tensor whose data is an array of plait_string.
func checkStringTable(t *tensor.Tensor) error {
	if _, err := t.Shape.Bytes(t.Type); err != nil {
		return err
	}
	if size := t.Shape.Count() * C.sizeof_plait_string; len(t.Data) != size {
		return invalid("string %v takes %d bytes of plait_string, but there are %d", t.Shape, size, len(t.Data))
	}
	return nil
}

// encoded returns a value as the core takes it. The caller's strings are copied to the arena.
func (v *value) encoded(a *arena) (*tensor.Tensor, error) {
	if v.Type != tensor.String || v.own != nil {
		return &v.Tensor, nil
	}
	var elements []string
	var total C.size_t
	table := unsafe.Slice((*C.plait_string)(v.address()), v.Shape.Count())
	for i := range table {
		size := table[i].bytes
		if size == 0 { // Its pointer may be one that Go must not hold: see core.h.
			elements = append(elements, "")
			continue
		}
		chars, err := array[byte]("data", unsafe.Pointer(table[i].data), size, maxBytes-total)
		if err != nil {
			return nil, invalid("string %d: %w", i, err)
		}
		elements, total = append(elements, unsafe.String(&chars[0], len(chars))), total+size
	}
	encoding := tensor.EncodeStrings(v.Shape, elements)
	data, err := a.bytes(encoding.Size, device.Alignment)
	if err != nil {
		return nil, err
	}
	encoding.Write(data)
	return &tensor.Tensor{Type: v.Type, Shape: v.Shape, Data: data}, nil
}

// compose returns a container with a copy of the items.
func compose(t tensor.Type, handles []handle) (*value, error) {
	var strings arena
	defer strings.free()
	items := make([]*tensor.Tensor, len(handles))
	for i, h := range handles {
		item, err := acquire[*value](h)
		if err == nil {
			defer item.done()
			if items[i], err = item.encoded(&strings); item.on != nil {
				err = invalid("it is on %s, and containers lie only on the host", item.on.Name())
			}
		}
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", i, err)
		}
	}
	encoding, err := engine.Compose(t, items)
	if err != nil {
		return nil, err
	}
	v, err := newValue(t, encoding.Shape, encoding.Size)
	if err != nil {
		return nil, err
	}
	// Guarded here, so that a fault in the caller's memory does not lose the value.
	if err := engine.Guard(func() error { encoding.Write(v.Data); return nil }); err != nil {
		v.free()
		return nil, err
	}
	return v, nil
}

//export core_value_compose
func core_value_compose(chars *C.const_char, first *C.const_value_handle, count C.size_t, out **C.plait_value) *C.plait_status {
	return call(func() error {
		return create(unsafe.Pointer(out), func() (*value, error) {
			name, nameErr := text("type_name", chars)
			t, typeErr := containerType(name)
			items, itemsErr := array[handle]("items", unsafe.Pointer(first), count, maxValues)
			if err := cmp.Or(nameErr, typeErr, itemsErr); err != nil {
				return nil, err
			}
			return compose(t, items)
		})
	})
}
