package main

// #include "exports.h"
import "C"

import (
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/plait-runtime/plait/core/tensor"
)

// lightValue is Go's side of one of the values of light.h.
type lightValue struct {
	value
	c     *C.struct_light_value
	index int
	shown handle // whose tensor the value has; under the table's lock
}

var lights = func() (all *[C.LIGHT_VALUES]lightValue) {
	all = new([C.LIGHT_VALUES]lightValue)
	for i := range all {
		l := &all[i]
		l.light, l.c, l.index, l.block = l, &C.light.values[i], i, unsafe.Pointer(&C.light.values[i].shape)
	}
	return all
}()

func (h handle) isLight() bool { return h.slot&C.LIGHT_FLAG != 0 }

// useLight begins a use of a light handle's value, if it is live. The caller has the table's lock.
func useLight(h handle) object {
	l := &lights[h.slot%C.LIGHT_VALUES]
	l.uses().Add(1)
	if handleOf(l.handle().Load()) != h {
		l.uses().Add(-1)
		return nil
	}
	if l.shown != h {
		l.shown, l.Tensor = h, tensor.Tensor{
			Type:  tensor.Type(l.c._type),
			Shape: unsafe.Slice((*int)(l.block), l.c.rank),
			Data:  unsafe.Slice(*(**byte)(unsafe.Pointer(&l.c.data)), l.c.bytes),
		}
	}
	return &l.value
}

// newLight returns a value for a small output of numbers, or nil. It has no handle until publish.
func newLight(t tensor.Type, shape tensor.Shape, size int) (*value, []byte) {
	if t.Encoded() || len(shape) > C.LIGHT_RANK || size > C.LIGHT_BYTES {
		return nil, nil
	}
	l := takeLight()
	if l == nil {
		return nil, nil
	}
	data := unsafe.Pointer(&C.light.outputs[l.index])
	l.c._type, l.c.rank, l.c.data, l.c.bytes = C.plait_type(t), C.size_t(len(shape)), C.uintptr_t(uintptr(data)), C.size_t(size)
	copy(unsafe.Slice((*int)(l.block), len(shape)), shape)
	return &l.value, unsafe.Slice((*byte)(data), size)
}

func takeLight() *lightValue {
	for word := range C.LIGHT_VALUES / 64 {
		for taken := takenWord(word).Load(); ^taken != 0; taken = takenWord(word).Load() {
			if takenWord(word).CompareAndSwap(taken, taken|(taken+1)) {
				return &lights[word*64+bits.TrailingZeros64(^taken)]
			}
		}
	}
	return nil
}

func (l *lightValue) publish() handle {
	h := uint64(C.light.ancestry|l.c.count|C.LIGHT_FLAG) | uint64(l.index)
	l.handle().Store(h)
	return handleOf(h)
}

// giveBack ends a value that was never published.
func (l *lightValue) giveBack() { takenWord(l.index / 64).And(^(1 << (l.index % 64))) }

func (l *lightValue) handle() *atomic.Uint64 { return (*atomic.Uint64)(unsafe.Pointer(&l.c.handle)) }

func (l *lightValue) uses() *atomic.Int32 { return (*atomic.Int32)(unsafe.Pointer(&l.c.users)) }

func takenWord(i int) *atomic.Uint64 { return (*atomic.Uint64)(unsafe.Pointer(&C.light.taken[i])) }
