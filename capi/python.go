package main

// #include "exports.h"
import "C"

import "github.com/plait-runtime/plait/core/ops"

// overridables describes the inputs that have defaults. Few callers ask, and a model may have thousands.
func (s *session) overridables() (_ []C.plait_port, err error) {
	s.pinning.Lock()
	defer s.pinning.Unlock()
	if s.overridable == nil {
		s.overridable, err = describe(s.Overridable(), &s.pinned)
	}
	return s.overridable, err
}

//export core_session_overridable_count
func core_session_overridable_count(h *C.const_session, count *C.size_t) *C.plait_status {
	return callOn(handleOf(h), func(s *session) error { return storeCount(count, len(s.Overridable())) })
}

//export core_session_overridable
func core_session_overridable(h *C.const_session, index C.size_t, port *C.plait_port) *C.plait_status {
	return callOn(handleOf(h), func(s *session) error {
		ports, err := s.overridables()
		if err != nil {
			return err
		}
		return fillPort("overridable input", ports, index, port)
	})
}

//export core_set_seed
func core_set_seed(seed C.uint64_t) *C.plait_status {
	ops.Seed(uint64(seed))
	return nil
}
