package main

// #include "exports.h"
import "C"

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"unsafe"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/engine"
)

// maxValues is far above the inputs or outputs of any model, and keeps a wild count off Go's heap.
const maxValues = 1 << 20

// arguments are those that every way of asking for a run has, apart from the outputs' values.
type arguments struct {
	session, options        handle
	inputNames, outputNames *C.const_name
	inputs                  *C.const_value_handle
	inputCount              C.size_t
}

// run is one run of a session, and what it borrows from the caller.
type run struct {
	engine.Request
	runSettings
	session *session
	state   *state
	ports   engine.Ports // that the run has where it names none
	inputs  []*value
	strings arena    // the encoding of those that the inputs wrap
	given   []*value // for each output, the caller's value, or nil
	made    []*value // for each other output, the new value, until the caller has it
	// The names of the last run that had any, which the next is likely to have too.
	lastInputNames, lastOutputNames []string
}

//export core_session_run
func core_session_run(h *C.plait_session, runOptions *C.const_run_options,
	inputNames *C.const_name, inputs *C.const_value_handle, inputCount C.size_t,
	outputNames *C.const_name, outputValues **C.plait_value, outputCount C.size_t,
) *C.plait_status {
	return call(func() error {
		outputs, err := array[handle]("outputs", unsafe.Pointer(outputValues), outputCount, maxValues)
		if err != nil {
			return err
		}
		r := runs.Get().(*run)
		defer runs.Put(r)
		defer r.reset()
		a := arguments{handleOf(h), handleOf(runOptions), inputNames, outputNames, inputs, inputCount}
		if err := r.take(&a, outputs); err != nil {
			return err
		}
		if err := r.compute(); err != nil {
			return err
		}
		r.deliver(outputs)
		return nil
	})
}

// take checks the arguments, and borrows what they stand for. Even if it fails, letGo must follow.
func (r *run) take(a *arguments, outputs []handle) error {
	inputs, err := array[handle]("inputs", unsafe.Pointer(a.inputs), a.inputCount, maxValues)
	if err != nil {
		return err
	}
	if err := r.takeRequest(a, len(inputs), len(outputs)); err != nil {
		return err
	}
	if err := r.takeInputs(inputs); err != nil {
		return err
	}
	if err := r.takeOutputs(outputs); err != nil {
		return err
	}
	return r.takeResident()
}

// takeRequest takes all but the values.
func (r *run) takeRequest(a *arguments, inputs, outputs int) (err error) {
	if r.session, err = acquire[*session](a.session); err != nil {
		return err
	}
	r.ports = r.session.Session
	if err := r.takeOptions(a.options); err != nil {
		return err
	}
	var inputsErr, outputsErr error
	r.InputNames, inputsErr = namesAgain(&r.lastInputNames, "input_names", a.inputNames, inputs)
	r.OutputNames, outputsErr = namesAgain(&r.lastOutputNames, "output_names", a.outputNames, outputs)
	if err := cmp.Or(inputsErr, outputsErr); err != nil {
		return err
	}
	if all := len(r.ports.Outputs()); a.outputNames == nil && outputs != all {
		return invalid("output_count is %d, expected %d: without output_names, a run gives every output "+
			"that no state carries", outputs, all)
	}
	r.given, r.made = slices.Grow(r.given, outputs)[:outputs], slices.Grow(r.made, outputs)[:outputs]
	return nil
}

func (r *run) takeOptions(h handle) (err error) {
	if r.runSettings, err = readRunOptions(h); err != nil || r.stateHandle == (handle{}) {
		return err
	}
	if r.state, err = acquire[*state](r.stateHandle); err != nil {
		return err
	}
	r.State = r.state.State
	r.ports, err = r.session.PortsWith(r.State)
	return err
}

func (r *run) takeInputs(handles []handle) error {
	for i, h := range handles {
		var t *tensor.Tensor
		v, err := acquire[*value](h)
		if err == nil {
			r.inputs = append(r.inputs, v)
			t, err = v.encoded(&r.strings)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", r.inputLabel(i), err)
		}
		r.Inputs = append(r.Inputs, t)
	}
	return nil
}

func (r *run) takeOutputs(handles []handle) error {
	for i, h := range handles {
		if h == (handle{}) {
			continue
		}
		v, err := acquire[*value](h)
		if err != nil {
			return invalid("%s: %w", r.outputLabel(i), err)
		}
		r.given[i] = v
		if v.Type.Encoded() {
			return invalid("%s: a run cannot write into a value of %s: give NULL", r.outputLabel(i), typeName(v.Type))
		}
	}
	return r.checkOverlaps()
}

func (r *run) alloc(i int, t tensor.Type, shape tensor.Shape, size int) ([]byte, error) {
	if v := r.given[i]; v != nil {
		if v.Type != t || !slices.Equal(v.Shape, shape) {
			return nil, invalid("%s: the value is %v %v, expected %v %v", r.outputLabel(i), v.Type, v.Shape, t, shape)
		}
		return v.Data, nil
	}
	if r.outputDevice == nil {
		if v, data := newLight(t, shape, size); v != nil {
			r.made[i] = v
			return data, nil
		}
	}
	v, err := newValueOn(r.outputDevice, t, shape, size)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.outputLabel(i), err)
	}
	r.made[i] = v
	return v.Data, nil
}

func (r *run) compute() error {
	ctx := r.ctx
	if r.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, r.timeout)
		defer cancel()
	}
	r.session.enter()
	defer r.session.leave()
	_, err := r.session.Run(ctx, &r.Request)
	return err
}

// deliver hands the new values to the caller.
func (r *run) deliver(outputs []handle) {
	for i, v := range r.made {
		if v != nil {
			r.made[i] = nil
			outputs[i] = v.publish()
		}
	}
}

// discard frees the new values that were not delivered.
func (r *run) discard() {
	for i, v := range r.made {
		if v != nil {
			r.made[i] = nil
			v.free()
		}
	}
}

// letGo ends the run's use of the caller's handles.
func (r *run) letGo() {
	r.strings.free()
	if r.Resident != nil && r.Resident.Ready != nil {
		r.Resident.Ready.Close()
	}
	for _, borrowed := range [...][]*value{r.inputs, r.given} {
		for _, v := range borrowed {
			if v != nil {
				v.done()
			}
		}
	}
	if r.state != nil {
		r.state.done()
	}
	if r.session != nil {
		r.session.done()
	}
}

func (r *run) inputLabel(i int) string { return label("input", i, r.InputNames, r.ports.Inputs()) }

func (r *run) outputLabel(i int) string {
	return label("output", i, r.OutputNames, r.ports.Outputs())
}

// label names an input or an output for a message.
func label(side string, i int, names []string, ports []graph.Port) string {
	switch {
	case names != nil:
		return fmt.Sprintf("%s %q", side, names[i])
	case i < len(ports):
		return fmt.Sprintf("%s %q", side, ports[i].Name)
	}
	return fmt.Sprintf("%ss[%d]", side, i)
}
