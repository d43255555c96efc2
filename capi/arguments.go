package main

// #include "exports.h"
import "C"

import (
	"fmt"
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

// names returns a copy of the caller's names, or nil for NULL.
func names(argument string, first *C.const_name, count int) ([]string, error) {
	if first == nil {
		return nil, nil
	}
	copied := make([]string, count)
	for i, chars := range unsafe.Slice(first, count) {
		if chars == nil {
			return nil, null(fmt.Sprintf("%s[%d]", argument, i))
		}
		copied[i] = C.GoString(chars)
	}
	return copied, nil
}

func storeCount(out *C.size_t, count int) error {
	if out == nil {
		return null("count")
	}
	*out = C.size_t(count)
	return nil
}

// point finds an address, which is C's or pinned, and stores it where the caller's argument points.
func point(argument string, out unsafe.Pointer, find func() (unsafe.Pointer, error)) error {
	if out == nil {
		return null(argument)
	}
	address, err := find()
	if err == nil {
		*(*uintptr)(out) = uintptr(address) // As a number, for the reason that fill gives.
	}
	return err
}

// sizeOf returns how much of T a struct that begins with its size has: the caller's version of
// plait.h may be an earlier or a later one.
func sizeOf[T any](argument, kind string, p *T) (uintptr, error) {
	if p == nil {
		return 0, null(argument)
	}
	size, current := *(*uintptr)(unsafe.Pointer(p)), unsafe.Sizeof(*p)
	earlier := current
	switch any(p).(type) {
	case *C.plait_tensor:
		if earlier = unsafe.Offsetof(C.plait_tensor{}.device); size < earlier {
			earlier = unsafe.Offsetof(C.plait_tensor{}.items)
		}
	case *C.plait_port:
		if earlier = unsafe.Offsetof(C.plait_port{}.scale_count); size < earlier {
			earlier = unsafe.Offsetof(C.plait_port{}.type_name)
		}
	}
	switch {
	case size >= current:
		return current, nil
	case size >= earlier:
		return earlier, nil
	}
	return 0, invalid("%s->struct_size is %d, expected sizeof(plait_%s), which is %d", argument, size, kind, current)
}

// fill writes a struct that begins with its size, and leaves that and any later fields alone.
func fill[T any](argument string, dst *T, src T) error {
	size, err := sizeOf(argument, argument, dst)
	if err != nil {
		return err
	}
	// Copied as bytes: the collector would follow whatever an assignment found in the pointer fields.
	const header = unsafe.Sizeof(C.size_t(0))
	copy(bytesOf(dst, size)[header:], bytesOf(&src, size)[header:])
	return nil
}

func bytesOf[T any](p *T, size uintptr) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(p)), size) }
