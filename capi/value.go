package main

// #include "exports.h"
import "C"

import (
	"cmp"
	"slices"
	"sync"
	"unsafe"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/engine"
)

type value struct {
	counted
	tensor.Tensor
	// block is C's memory. It holds the shape as C reads it, then the elements if they are ours.
	block   unsafe.Pointer
	claimed int // of that
	// own is nil unless the data is in the core's encoding. Strings that are wrapped are not.
	own *described
	// on is the device that the elements lie on, if any, and allocated says that they are ours there.
	on        device.Shared
	allocated bool
	light     *lightValue // that this is a part of, if any
}

// described is the description of an Encoded value, which is made when it is first asked for.
type described struct {
	sync.Mutex
	view
	tensor *C.plait_tensor
}

func (*value) kind() string { return "value" }

func (v *value) done() {
	if v.light != nil {
		v.light.uses().Add(-1)
	} else {
		v.counted.done()
	}
}

// publish returns a handle to a value that a run has made.
func (v *value) publish() handle {
	if v.light != nil {
		return v.light.publish()
	}
	return register(v)
}

func (v *value) free() {
	if v.light != nil {
		v.light.giveBack()
		return
	}
	if v.own != nil {
		v.own.free()
	}
	if v.allocated {
		v.on.Free(v.Data)
	}
	C.free(v.block)
	device.Release(v.claimed)
}

// newValue returns a value with the given number of bytes of its own, aligned and not zeroed.
func newValue(t tensor.Type, shape tensor.Shape, size int) (*value, error) {
	if err := device.Claim(size); err != nil {
		return nil, err
	}
	header := len(shape) * C.sizeof_int64_t
	block := C.try_malloc(C.size_t(header + device.Alignment + size))
	if block == nil {
		device.Release(size)
		return nil, engine.Errorf(engine.OutOfMemory, "out of memory: %v %v takes %d bytes", t, shape, size)
	}
	copy(unsafe.Slice((*int)(block), len(shape)), shape)
	data := unsafe.Add(block, header)
	data = unsafe.Add(data, -uintptr(data)%device.Alignment)
	v := &value{
		Tensor:  tensor.Tensor{Type: t, Shape: slices.Clone(shape), Data: unsafe.Slice((*byte)(data), size)},
		block:   block,
		claimed: size,
	}
	if t.Encoded() {
		v.own = new(described)
	}
	return v, nil
}

// borrow returns the tensor that a caller's arguments stand for, which is yet to be checked.
func borrow(number C.plait_type, sizes *C.const_int64, rank C.size_t, elements C.const_data, bytes C.size_t) (tensor.Tensor, error) {
	t, typeErr := typeOf(number)
	shape, shapeErr := array[int]("shape", unsafe.Pointer(sizes), rank, tensor.MaxRank)
	data, dataErr := array[byte]("data", unsafe.Pointer(elements), bytes, maxBytes)
	return tensor.Tensor{Type: t, Shape: shape, Data: data}, cmp.Or(typeErr, shapeErr, dataErr)
}

// wrap returns a value of the caller's memory.
func wrap(t tensor.Tensor) (*value, error) {
	if !t.Type.Supported() {
		return nil, invalid("cannot make a value of %v: it is not one of the types in plait.h", t.Type)
	}
	check := (*tensor.Tensor).Check
	if t.Type == tensor.String {
		check = checkStringTable
	}
	if err := check(&t); err != nil {
		return nil, invalid("%w", err)
	}
	v, err := newValue(t.Type, t.Shape, 0)
	if err == nil {
		v.Data, v.own = t.Data, nil
	}
	return v, err
}

func (v *value) address() unsafe.Pointer { return addressOf(v.Data) }

func (v *value) overlaps(other *value) bool {
	a, b := uintptr(v.address()), uintptr(other.address())
	return max(a, b) < min(a+uintptr(len(v.Data)), b+uintptr(len(other.Data)))
}

//export core_wrap
func core_wrap(number C.plait_type, sizes *C.const_int64, rank C.size_t, elements C.const_data, bytes C.size_t,
	out **C.plait_value,
) *C.plait_status {
	return call(func() error {
		return create(unsafe.Pointer(out), func() (*value, error) {
			t, err := borrow(number, sizes, rank, elements, bytes)
			if err != nil {
				return nil, err
			}
			return wrap(t)
		})
	})
}

//export core_describe
func core_describe(h *C.const_value, out *C.plait_tensor) *C.plait_status {
	return callOn(handleOf(h), func(v *value) error {
		if v.own == nil {
			return fill("tensor", out, C.plait_tensor{
				_type:  C.plait_type(v.Type),
				rank:   C.size_t(len(v.Shape)),
				shape:  (*C.int64_t)(v.block),
				data:   v.address(),
				bytes:  C.size_t(len(v.Data)),
				device: nameOf(v.on),
			})
		}
		v.own.Lock()
		defer v.own.Unlock()
		if v.own.tensor == nil {
			d, err := v.own.describeFor(out, &v.Tensor)
			if err != nil {
				return err
			}
			v.own.tensor = d
		}
		return fill("tensor", out, *v.own.tensor)
	})
}

//export core_release
func core_release(h *C.plait_value) { release[*value](handleOf(h)) }
