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

// run is one call of plait_session_run.
type run struct {
	engine.Request
	session *session
	inputs  []*value
	given   []*value // for each output, the caller's value, or nil
	made    []*value // for each other output, the new value, until the caller has it
}

//export core_session_run
func core_session_run(h *C.plait_session, runOptions *C.const_run_options,
	inputNames *C.const_name, inputValues *C.const_input, inputCount C.size_t,
	outputNames *C.const_name, outputValues **C.plait_value, outputCount C.size_t,
) *C.plait_status {
	return callOn(handleOf(h), func(s *session) error {
		if runOptions != nil {
			return invalid("the argument run_options must be NULL in this version")
		}
		inputs, inputsErr := array[handle]("inputs", unsafe.Pointer(inputValues), inputCount, maxValues)
		outputs, outputsErr := array[handle]("outputs", unsafe.Pointer(outputValues), outputCount, maxValues)
		if err := cmp.Or(inputsErr, outputsErr); err != nil {
			return err
		}
		r := &run{session: s}
		r.InputNames, inputsErr = names("input_names", inputNames, len(inputs))
		r.OutputNames, outputsErr = names("output_names", outputNames, len(outputs))
		if err := cmp.Or(inputsErr, outputsErr); err != nil {
			return err
		}
		if outputNames == nil && len(outputs) != len(s.outputs) {
			return invalid("output_count is %d, expected %d: without output_names, a run gives every output",
				len(outputs), len(s.outputs))
		}
		return r.do(inputs, outputs)
	})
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

func (r *run) do(inputs, outputs []handle) error {
	values := make([]*value, len(inputs)+2*len(outputs))
	r.inputs, values = values[:len(inputs)], values[len(inputs):]
	r.given, r.made = values[:len(outputs)], values[len(outputs):]
	defer r.end()
	if err := r.takeInputs(inputs); err != nil {
		return err
	}
	if err := r.takeOutputs(outputs); err != nil {
		return err
	}

	r.session.enter()
	defer r.session.leave()
	r.Alloc = r.alloc
	if _, err := r.session.Run(context.Background(), &r.Request); err != nil {
		return err
	}
	for i, v := range r.made {
		if v != nil {
			r.made[i] = nil
			outputs[i] = register(v)
		}
	}
	return nil
}

func (r *run) takeInputs(handles []handle) error {
	r.Inputs = make([]*tensor.Tensor, len(handles))
	for i, h := range handles {
		v, err := acquire[*value](h)
		if err != nil {
			return invalid("%s: %w", r.inputLabel(i), err)
		}
		r.inputs[i], r.Inputs[i] = v, &v.Tensor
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
		if other := slices.IndexFunc(r.inputs, v.overlaps); other >= 0 {
			return invalid("%s: the value shares memory with %s", r.outputLabel(i), r.inputLabel(other))
		}
		for other, earlier := range r.given[:i] {
			if earlier != nil && v.overlaps(earlier) {
				return invalid("%s: the value shares memory with %s", r.outputLabel(i), r.outputLabel(other))
			}
		}
	}
	return nil
}

func (r *run) alloc(i int, t tensor.Type, shape tensor.Shape, size int) ([]byte, error) {
	if v := r.given[i]; v != nil {
		if v.Type != t || !slices.Equal(v.Shape, shape) {
			return nil, invalid("%s: the value is %v %v, expected %v %v", r.outputLabel(i), v.Type, v.Shape, t, shape)
		}
		return v.Data, nil
	}
	v, err := newValue(t, shape, size)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.outputLabel(i), err)
	}
	r.made[i] = v
	return v.Data, nil
}

// end lets go of the caller's values, and frees those that a failed run made.
func (r *run) end() {
	for _, borrowed := range [...][]*value{r.inputs, r.given} {
		for _, v := range borrowed {
			if v != nil {
				v.done()
			}
		}
	}
	for _, v := range r.made {
		if v != nil {
			v.free()
		}
	}
}

func (r *run) inputLabel(i int) string { return label("input", i, r.InputNames, r.session.Inputs()) }

func (r *run) outputLabel(i int) string {
	return label("output", i, r.OutputNames, r.session.Outputs())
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
