package main

// #include "exports.h"
import "C"

import (
	"sync"
	"unsafe"

	"github.com/plait-runtime/plait/core/tensor"
)

// directRun is a run whose inputs, and small outputs, need no handles. They are pooled as runs are.
type directRun struct {
	run
	small   []C.struct_small_output
	tensors []tensor.Tensor // that Inputs point to
}

var directRuns = sync.Pool{New: func() any {
	d := new(directRun)
	d.Alloc = d.alloc
	return d
}}

//export core_run_direct
func core_run_direct(h *C.plait_session, runOptions *C.const_run_options,
	inputNames *C.const_name, inputs *C.const_tensor, inputCount C.size_t,
	outputNames *C.const_name, outputValues **C.plait_value, small *C.struct_small_output, outputCount C.size_t,
) *C.plait_status {
	return call(func() error {
		d := directRuns.Get().(*directRun)
		defer d.recycle()
		a := arguments{session: handleOf(h), options: handleOf(runOptions), inputNames: inputNames, outputNames: outputNames}
		if err := d.takeRequest(&a, int(inputCount), int(outputCount)); err != nil {
			return err
		}
		d.lend(unsafe.Slice(inputs, inputCount))
		d.small = unsafe.Slice(small, outputCount)
		if err := d.takeResident(); err != nil {
			return err
		}
		if err := d.compute(); err != nil {
			return err
		}
		d.deliver(unsafe.Slice((*handle)(unsafe.Pointer(outputValues)), outputCount))
		return nil
	})
}

func (d *directRun) lend(inputs []C.const_tensor) {
	for i := range inputs {
		in := &inputs[i]
		d.tensors = append(d.tensors, tensor.Tensor{
			Type:  tensor.Type(in._type),
			Shape: unsafe.Slice((*int)(unsafe.Pointer(in.shape)), in.rank),
			Data:  unsafe.Slice((*byte)(in.data), in.bytes),
		})
	}
	for i := range d.tensors {
		d.Inputs = append(d.Inputs, &d.tensors[i])
	}
}

func (d *directRun) alloc(i int, t tensor.Type, shape tensor.Shape, size int) ([]byte, error) {
	out := &d.small[i]
	if d.outputDevice != nil || t > tensor.Uint64 || t.Encoded() || len(shape) > len(out.shape) || size > len(out.data) {
		return d.run.alloc(i, t, shape, size)
	}
	out._type, out.rank = C.plait_type(t), C.size_t(len(shape))
	copy(unsafe.Slice((*int)(unsafe.Pointer(&out.shape)), len(shape)), shape)
	return unsafe.Slice((*byte)(unsafe.Pointer(&out.data)), size), nil
}

func (d *directRun) recycle() {
	d.reset()
	d.small, d.tensors = nil, emptied(d.tensors)
	directRuns.Put(d)
}
