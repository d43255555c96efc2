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

// deviceAlignment is what kernels assume of every tensor on a device.
const deviceAlignment = 16

var (
	hostName    = C.CString(engine.CPU)
	deviceNames sync.Map // from a device.Shared to its name for C, which lasts for good
)

func nameOf(d device.Shared) *C.char {
	if d == nil {
		return hostName
	}
	name, ok := deviceNames.Load(d)
	if !ok {
		name, _ = deviceNames.LoadOrStore(d, C.CString(d.Name()))
	}
	return name.(*C.char)
}

func openDevice(chars *C.const_char) (device.Shared, error) {
	name, err := text("device", chars)
	if err != nil {
		return nil, err
	}
	return engine.OpenDevice(name)
}

func onlyNumbers(t tensor.Type) error {
	if t.Encoded() {
		return invalid("a value of %s lies only on the host, and cannot be copied: expected a tensor of numbers", typeName(t))
	}
	return nil
}

// wrapOn returns a value of the caller's memory on a device.
func wrapOn(on device.Shared, t tensor.Tensor) (*value, error) {
	if err := onlyNumbers(t.Type); err != nil {
		return nil, err
	}
	if at := uintptr(addressOf(t.Data)); len(t.Data) > 0 && at%deviceAlignment != 0 {
		return nil, invalid("the memory at %#x on %s is not aligned to %d bytes: copy it to an allocation of its own", at, on.Name(), deviceAlignment)
	}
	if err := on.Holds(t.Data); err != nil {
		return nil, invalid("%w", err)
	}
	v, err := wrap(t)
	if err == nil {
		v.on = on
	}
	return v, err
}

// newValueOn is newValue on a device, or on the host for nil.
func newValueOn(on device.Shared, t tensor.Type, shape tensor.Shape, size int) (*value, error) {
	if on == nil {
		return newValue(t, shape, size)
	}
	v, err := newValue(t, shape, 0)
	if err != nil {
		return nil, err
	}
	if v.Data, err = on.Alloc(size); err != nil {
		v.free()
		return nil, err
	}
	v.on, v.allocated = on, true
	return v, nil
}

// copyTo returns a copy of a tensor of numbers, once the default stream of its device has done with it.
func (v *value) copyTo(to device.Shared) (*value, error) {
	copied, err := newValueOn(to, v.Type, v.Shape, len(v.Data))
	if err != nil {
		return nil, err
	}
	if err := copied.assign(v); err != nil {
		copied.free()
		return nil, err
	}
	return copied, nil
}

// assign overwrites numbers with as many others, after the work on the default stream of their devices.
func (v *value) assign(from *value) error {
	move := device.Stream.Copy
	switch {
	case from.on == nil && v.on == nil:
		copy(v.Data, from.Data)
		return nil
	case from.on == nil:
		move = device.Stream.Upload
	case v.on == nil:
		move = device.Stream.Download
	case from.on != v.on || v.overlaps(from):
		between, err := from.copyTo(nil)
		if err != nil {
			return err
		}
		defer between.free()
		return v.assign(between)
	}
	on := cmp.Or(from.on, v.on)
	return device.Now(on, func(s device.Stream) error {
		ready, err := on.Mark(0)
		if err != nil {
			return err
		}
		defer ready.Close()
		return cmp.Or(s.Wait(ready), move(s, v.Data, from.Data))
	})
}

// takeResident notes which of a run's values lie on a device, and marks the caller's stream for them.
func (r *run) takeResident() (err error) {
	var resident engine.Resident
	for i, v := range r.inputs {
		if v.on != nil {
			resident.Inputs, err = append(resident.Inputs, i), cmp.Or(err, r.checkDevice(r.inputLabel(i), v.on))
		}
	}
	for i := range r.given {
		if on := r.outputOn(i); on != nil {
			resident.Outputs, err = append(resident.Outputs, i), cmp.Or(err, r.checkDevice(r.outputLabel(i), on))
		}
	}
	if err != nil || resident.Inputs == nil && resident.Outputs == nil {
		return err
	}
	r.Resident = new(resident)
	r.Resident.Ready, err = r.session.Device().(device.Shared).Mark(r.stream)
	return err
}

func (r *run) checkDevice(label string, on device.Device) error {
	if own := r.session.Device(); on != own {
		return invalid("%s is on %s, but the session runs on %s", label, on.Name(), engine.NameOf(own))
	}
	return nil
}

func (r *run) outputOn(i int) device.Shared {
	if v := r.given[i]; v != nil {
		return v.on
	}
	return r.outputDevice
}

//export core_device_check
func core_device_check(name *C.const_char) *C.plait_status {
	return call(func() error {
		_, err := openDevice(name)
		return err
	})
}

//export core_session_device
func core_session_device(h *C.const_session, name, fallback **C.const_char) *C.plait_status {
	return callOn(handleOf(h), func(s *session) error {
		on, _ := s.Device().(device.Shared)
		if fallback != nil {
			_ = point("fallback", unsafe.Pointer(fallback), func() (unsafe.Pointer, error) { return unsafe.Pointer(s.fallback), nil })
		}
		return point("device", unsafe.Pointer(name), func() (unsafe.Pointer, error) { return unsafe.Pointer(nameOf(on)), nil })
	})
}

//export core_value_wrap_device
func core_value_wrap_device(name *C.const_char, number C.plait_type, sizes *C.const_int64, rank C.size_t,
	elements C.const_data, bytes C.size_t, out **C.plait_value,
) *C.plait_status {
	return call(func() error {
		return create(unsafe.Pointer(out), func() (*value, error) {
			on, deviceErr := openDevice(name)
			t, err := borrow(number, sizes, rank, elements, bytes)
			switch err := cmp.Or(deviceErr, err); {
			case err != nil:
				return nil, err
			case on == nil:
				return wrap(t)
			}
			return wrapOn(on, t)
		})
	})
}

//export core_value_copy
func core_value_copy(h *C.const_value, name *C.const_char, out **C.plait_value) *C.plait_status {
	return callOn(handleOf(h), func(v *value) error {
		return create(unsafe.Pointer(out), func() (*value, error) {
			to, err := openDevice(name)
			if err := cmp.Or(err, onlyNumbers(v.Type)); err != nil {
				return nil, err
			}
			return v.copyTo(to)
		})
	})
}

//export core_value_assign
func core_value_assign(h *C.plait_value, source *C.const_value) *C.plait_status {
	return callOn(handleOf(h), func(v *value) error {
		from, err := acquire[*value](handleOf(source))
		if err != nil {
			return err
		}
		defer from.done()
		if from.Type != v.Type || !slices.Equal(from.Shape, v.Shape) {
			return invalid("the new elements are %v %v, expected %v %v", from.Type, from.Shape, v.Type, v.Shape)
		}
		return v.assign(from)
	})
}

//export core_set_stream
func core_set_stream(h *C.plait_run_options, stream C.uintptr_t) *C.plait_status {
	return changeRunOptions(h, func(o *runOptions) error {
		o.current.stream = uintptr(stream)
		return nil
	})
}
