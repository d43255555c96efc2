package main

// #include "exports.h"
import "C"

import (
	"unsafe"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/internal/engine"
)

// arena is C's memory, which is taken in pieces and freed at once.
type arena struct {
	blocks []unsafe.Pointer
	spare  []byte
}

func (a *arena) free() {
	for _, block := range a.blocks {
		C.free(block)
	}
	a.blocks, a.spare = nil, nil
}

// bytes returns memory that is not zeroed, and is never nil. The alignment is a power of two.
func (a *arena) bytes(size, alignment int) ([]byte, error) {
	if need := size + alignment; len(a.spare) < need {
		if err := device.CheckSize(size); err != nil {
			return nil, err
		}
		need = max(need, 256<<min(len(a.blocks), 12))
		block := C.try_malloc(C.size_t(need))
		if block == nil {
			return nil, engine.Errorf(engine.OutOfMemory, "out of memory: %d bytes are needed", size)
		}
		a.blocks, a.spare = append(a.blocks, block), unsafe.Slice((*byte)(block), need)
	}
	start := -uintptr(addressOf(a.spare)) % uintptr(alignment)
	taken := a.spare[start:][:size]
	a.spare = a.spare[start:][size:]
	return taken, nil
}

// list returns an array in an arena. It is zeroed, since the collector looks at each pointer that
// an assignment replaces.
func list[T any](a *arena, count int) ([]T, error) {
	var item T
	memory, err := a.bytes(count*int(unsafe.Sizeof(item)), int(unsafe.Alignof(item)))
	if err != nil {
		return nil, err
	}
	clear(memory)
	return unsafe.Slice((*T)(addressOf(memory)), count), nil
}

func addressOf[T any](items []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(items)) }
