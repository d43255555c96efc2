package main

// #include "exports.h"
import "C"

import (
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/engine"
)

// describe returns ports as C reads them. What they point to lasts until it is unpinned.
func describe(ports []graph.Port, pinned *runtime.Pinner) ([]C.plait_port, error) {
	described := make([]C.plait_port, len(ports))
	for i, port := range ports {
		// Cut at its zero, a name would stand for nothing, or for something else.
		if strings.ContainsRune(port.Name+tensor.List(port.Axes), 0) {
			return nil, engine.Errorf(engine.Unsupported,
				"the name of %q, or of one of its axes, holds a zero byte, which a C string cannot", port.Name)
		}
		shape, sizeNames := make([]C.int64_t, len(port.Axes)), make([]*C.char, len(port.Axes))
		for axis, declared := range port.Axes {
			shape[axis], sizeNames[axis] = C.int64_t(declared.Size), pinText(pinned, "")
			if declared.Size == graph.Free {
				sizeNames[axis] = pinText(pinned, declared.Name)
			}
		}
		described[i] = C.plait_port{
			name:       pinText(pinned, port.Name),
			_type:      publicType(port.Type),
			type_name:  pinText(pinned, typeName(port.Type)),
			rank:       -1,
			shape:      pin(pinned, shape),
			size_names: pin(pinned, sizeNames),
		}
		if port.Ranked {
			described[i].rank = C.int32_t(len(port.Axes))
		}
		if q := port.Quantization; q != nil {
			d := &described[i]
			d.scale_count, d.quantized_axis = C.size_t(len(q.Scales)), C.size_t(q.Axis)
			d.scales, d.zero_points = (*C.float)(pin(pinned, slices.Clone(q.Scales))), (*C.int64_t)(pin(pinned, slices.Clone(q.ZeroPoints)))
		}
	}
	return described, nil
}

func pin[T any](pinned *runtime.Pinner, items []T) *T {
	first := unsafe.SliceData(items)
	pinned.Pin(first)
	return first
}

func pinText(pinned *runtime.Pinner, s string) *C.char {
	return (*C.char)(unsafe.Pointer(pin(pinned, []byte(s+"\x00"))))
}

func fillPort(side string, ports []C.plait_port, index C.size_t, port *C.plait_port) error {
	if index >= C.size_t(len(ports)) {
		return invalid("there is no %s at index %d: the model has %d", side, index, len(ports))
	}
	return fill("port", port, ports[index])
}

//export core_session_input_count
func core_session_input_count(h *C.const_session, count *C.size_t) *C.plait_status {
	return callOn(handleOf(h), func(s *session) error { return storeCount(count, len(s.inputs)) })
}

//export core_session_output_count
func core_session_output_count(h *C.const_session, count *C.size_t) *C.plait_status {
	return callOn(handleOf(h), func(s *session) error { return storeCount(count, len(s.outputs)) })
}

//export core_session_input
func core_session_input(h *C.const_session, index C.size_t, port *C.plait_port) *C.plait_status {
	return callOn(handleOf(h), func(s *session) error { return fillPort("input", s.inputs, index, port) })
}

//export core_session_output
func core_session_output(h *C.const_session, index C.size_t, port *C.plait_port) *C.plait_status {
	return callOn(handleOf(h), func(s *session) error { return fillPort("output", s.outputs, index, port) })
}
