package main

// #include "exports.h"
import "C"

import (
	"unsafe"

	"github.com/plait-runtime/plait/internal/engine"
)

// maxBytes exceeds any address space. A count above it is a negative one, converted.
const maxBytes = 1 << 56

func invalid(format string, args ...any) error {
	return engine.Errorf(engine.InvalidArgument, format, args...)
}

func null(argument string) error { return invalid("the argument %s is NULL", argument) }

// text returns a copy of the caller's string.
func text(argument string, chars *C.const_char) (string, error) {
	if chars == nil {
		return "", null(argument)
	}
	return C.GoString(chars), nil
}

// array returns the caller's array, without a copy. An empty one may be NULL.
func array[T any](argument string, first unsafe.Pointer, count, limit C.size_t) ([]T, error) {
	if count > limit {
		return nil, invalid("the argument %s has a length of %d, and the limit is %d", argument, count, limit)
	}
	if first == nil && count > 0 {
		return nil, invalid("the argument %s is NULL, but has a length of %d", argument, count)
	}
	return unsafe.Slice((*T)(first), count), nil
}

// fill writes a struct that begins with its size, and leaves that and any later fields alone.
// No such struct has grown yet, so the size of T is also the least that a caller may give.
func fill[T any](argument string, dst *T, src T) error {
	if dst == nil {
		return null(argument)
	}
	size := *(*uintptr)(unsafe.Pointer(dst))
	if size < unsafe.Sizeof(src) {
		return invalid("%s->struct_size is %d, expected sizeof(plait_%[1]s), which is %[3]d",
			argument, size, unsafe.Sizeof(src))
	}
	// Copied as bytes: the collector would follow whatever an assignment found in the pointer fields.
	const header = unsafe.Sizeof(size)
	copy(bytesOf(dst)[header:], bytesOf(&src)[header:])
	return nil
}

func bytesOf[T any](p *T) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(p)), unsafe.Sizeof(*p)) }
