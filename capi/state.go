package main

// #include "exports.h"
import "C"

import (
	"cmp"
	"unsafe"

	"github.com/plait-runtime/plait/internal/engine"
)

type state struct {
	counted
	*engine.State
}

func (*state) kind() string { return "state" }

func (st *state) free() { st.Close() }

func pairedNames(argument string, first *C.const_name, count C.size_t) ([]string, error) {
	if _, err := array[C.const_name](argument, unsafe.Pointer(first), count, maxValues); err != nil {
		return nil, err
	}
	return names(argument, first, int(count))
}

//export core_state_create
func core_state_create(h *C.plait_session, outputNames, inputNames *C.const_name, count C.size_t,
	out **C.plait_state,
) *C.plait_status {
	return callOn(handleOf(h), func(s *session) error {
		return create(unsafe.Pointer(out), func() (*state, error) {
			outputs, outputsErr := pairedNames("output_names", outputNames, count)
			inputs, inputsErr := pairedNames("input_names", inputNames, count)
			if err := cmp.Or(outputsErr, inputsErr); err != nil {
				return nil, err
			}
			carried, err := s.NewState(outputs, inputs)
			return &state{State: carried}, err
		})
	})
}

//export core_state_reset
func core_state_reset(h *C.plait_state) *C.plait_status { return callOn(handleOf(h), (*state).Reset) }

//export core_state_release
func core_state_release(h *C.plait_state) { release[*state](handleOf(h)) }
