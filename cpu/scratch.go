package cpu

import (
	"unsafe"

	"github.com/plait-runtime/plait/core/device"
)

// scratch lays out the arrays that a launch, or each of its workers, has for itself.
type scratch struct{ size int }

// array is a place in scratch memory. Its elements hold no pointers.
type array[T any] struct{ offset, count int }

func reserve[T any](s *scratch, count int) array[T] {
	var element T
	a := array[T]{s.size, count}
	s.size += device.Align(count * int(unsafe.Sizeof(element)))
	return a
}

// in returns the array within the memory that its scratch asked for.
func (a array[T]) in(memory []byte) []T {
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(memory[a.offset:][:a.count*int(unsafe.Sizeof(element))]))), a.count)
}

func bytesOf(data []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*floatSize)
}
