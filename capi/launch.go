package main

// #include "exports.h"
import "C"

import (
	"cmp"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/engine"
)

// launch is one call of a custom operator: a plait_context.
type launch struct {
	counted
	*kernel.Context
	attrs   graph.Attrs
	looping atomic.Bool

	mu     sync.Mutex     // since the bodies of a parallel loop may use the context
	pinned runtime.Pinner // all that C was shown: small tensors lie on Go's heap
	view                  // the descriptions, and scratch memory
}

func (*launch) kind() string { return "context" }

func (l *launch) free() {
	l.pinned.Unpin()
	l.view.free()
}

// callLocked runs the body of an export that shows memory to C.
func callLocked(h handle, body func(*launch) error) *C.plait_status {
	return callOn(h, func(l *launch) error {
		l.mu.Lock()
		defer l.mu.Unlock()
		return body(l)
	})
}

// temporary returns a tensor that lasts for the launch, aligned and not zeroed.
func (l *launch) temporary(t tensor.Type, shape tensor.Shape) (*tensor.Tensor, error) {
	size, err := shape.Bytes(t)
	if err != nil {
		return nil, engine.Errorf(engine.OutOfMemory, "%w", err)
	}
	data, err := l.bytes(size, device.Alignment)
	return &tensor.Tensor{Type: t, Shape: shape, Data: data}, err
}

// show describes a value, or nil, for the rest of the launch.
func (l *launch) show(t *tensor.Tensor, out *C.plait_tensor) error {
	if t == nil {
		return fill("tensor", out, C.plait_tensor{device: hostName})
	}
	// A file's constants and a caller's inputs may lie anywhere, but C may assume that they do not.
	if alignment := cmp.Or(t.Type.Size(), C.sizeof_int64_t); uintptr(addressOf(t.Data))%uintptr(alignment) != 0 {
		aligned, err := l.bytes(len(t.Data), alignment)
		if err != nil {
			return err
		}
		copy(aligned, t.Data)
		t = &tensor.Tensor{Type: t.Type, Shape: t.Shape, Data: aligned}
	}
	pin(&l.pinned, t.Data)
	described, err := l.describeFor(out, t)
	if err != nil {
		return err
	}
	return fill("tensor", out, *described)
}

func (l *launch) allocate(index C.size_t, t tensor.Type, shape tensor.Shape) (unsafe.Pointer, error) {
	if index >= C.size_t(len(l.Outputs)) {
		return nil, invalid("there is no output at index %d: the node has %d", index, len(l.Outputs))
	}
	output, err := l.Allocate(int(index), t, slices.Clone(shape))
	switch {
	case errors.Is(err, device.ErrNoMemory), errors.Is(err, tensor.ErrTooLarge):
		return nil, engine.Errorf(engine.OutOfMemory, "%w", err)
	case err != nil && engine.CodeOf(err) == engine.Internal: // It has no kind: the request was wrong.
		return nil, invalid("%w", err)
	case err != nil:
		return nil, err
	}
	return unsafe.Pointer(pin(&l.pinned, output.Data)), nil
}

func (l *launch) parallel(count int, body func(i int)) {
	// A kernel's context serves one loop at a time, so a loop within it has its own thread alone.
	if !l.looping.CompareAndSwap(false, true) {
		for i := 0; i < count && !l.Stopped(); i++ {
			body(i)
		}
		return
	}
	defer l.looping.Store(false)
	l.Parallel(count, func(_ *kernel.Context, _, i int) { body(i) })
}

//export core_context_input_count
func core_context_input_count(h *C.const_context, count *C.size_t) *C.plait_status {
	return callOn(handleOf(h), func(l *launch) error { return storeCount(count, len(l.Inputs)) })
}

//export core_context_output_count
func core_context_output_count(h *C.const_context, count *C.size_t) *C.plait_status {
	return callOn(handleOf(h), func(l *launch) error { return storeCount(count, len(l.Outputs)) })
}

//export core_context_input
func core_context_input(h *C.const_context, index C.size_t, out *C.plait_tensor) *C.plait_status {
	return callLocked(handleOf(h), func(l *launch) error {
		return l.show(l.Input(int(min(index, C.size_t(len(l.Inputs))))), out)
	})
}

//export core_context_output
func core_context_output(h *C.plait_context, index C.size_t, number C.plait_type, sizes *C.const_int64, rank C.size_t,
	out *unsafe.Pointer,
) *C.plait_status {
	return callLocked(handleOf(h), func(l *launch) error {
		return point("data", unsafe.Pointer(out), func() (unsafe.Pointer, error) {
			t, typeErr := typeOf(number)
			shape, shapeErr := array[int]("shape", unsafe.Pointer(sizes), rank, tensor.MaxRank)
			if err := cmp.Or(typeErr, shapeErr); err != nil {
				return nil, err
			}
			return l.allocate(index, t, shape)
		})
	})
}

//export core_context_scratch
func core_context_scratch(h *C.plait_context, bytes C.size_t, out *unsafe.Pointer) *C.plait_status {
	return callLocked(handleOf(h), func(l *launch) error {
		return point("data", unsafe.Pointer(out), func() (unsafe.Pointer, error) {
			if bytes > maxBytes {
				return nil, invalid("the argument bytes is %d, and the limit is %d", bytes, maxBytes)
			}
			memory, err := l.temporary(tensor.Uint8, tensor.Shape{int(bytes)})
			if err != nil {
				return nil, err
			}
			return addressOf(memory.Data), nil
		})
	})
}

//export core_parallel
func core_parallel(h *C.plait_context, count C.size_t, body C.body_function, userData C.uintptr_t) *C.plait_status {
	return callOn(handleOf(h), func(l *launch) error {
		switch {
		case body == nil:
			return null("body")
		case count > maxBytes:
			return invalid("the argument count is %d, and the limit is %d", count, maxBytes)
		}
		l.parallel(int(count), func(i int) { C.call_body(body, userData, C.size_t(i)) })
		return engine.Stopped(l.Run.Context)
	})
}

//export core_context_check_stop
func core_context_check_stop(h *C.const_context) *C.plait_status {
	return callOn(handleOf(h), func(l *launch) error { return engine.Stopped(l.Run.Context) })
}
