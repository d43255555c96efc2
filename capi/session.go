package main

// #include "exports.h"
import "C"

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/plait-runtime/plait/internal/engine"
)

type session struct {
	counted
	*engine.Session
	inputs, outputs []C.plait_port
	entries         []*C.char
	fallback        *C.char
	callers         atomic.Int64  // that are running it now
	turns           chan struct{} // holds a token for each job that computes
	footprint       *footprint

	pinning     sync.Mutex
	pinned      runtime.Pinner    // all that the session has shown to C
	metadata    *C.plait_metadata // made when it is first asked for
	overridable []C.plait_port    // likewise
}

var noText = C.CString("")

func (*session) kind() string { return "session" }

func (s *session) free() {
	s.pinned.Unpin()
	s.Close()
	s.footprint.leave()
}

// open opens a model with the options of a handle.
func open(h handle, how func(engine.Options) (*engine.Session, error)) (*session, error) {
	o, err := readOptions(h)
	if err != nil {
		return nil, err
	}
	defer returnMemory() // of a model that failed to open
	return newSession(new(footprint), func() (*engine.Session, error) { return how(o) })
}

// newSession makes a session of the engine, and describes its ports and entries for C.
func newSession(f *footprint, build func() (*engine.Session, error)) (_ *session, err error) {
	occupy(1)
	defer occupy(-1)
	s := &session{turns: make(chan struct{}, maxComputing), footprint: f}
	f.join(func() { s.Session, err = build() })
	if err != nil {
		f.leave()
		return nil, err
	}
	if s.fallback = noText; s.Fallback() != nil {
		s.fallback = pinText(&s.pinned, s.Fallback().Error())
	}
	var inputsErr, outputsErr, entriesErr error
	s.inputs, inputsErr = describe(s.Inputs(), &s.pinned)
	s.outputs, outputsErr = describe(s.Outputs(), &s.pinned)
	s.entries, entriesErr = pinEntries(s.Entries(), &s.pinned)
	if err := cmp.Or(inputsErr, outputsErr, entriesErr); err != nil {
		s.free()
		return nil, err
	}
	return s, nil
}

//export core_session_open
func core_session_open(chars *C.const_char, h *C.const_options, out **C.plait_session) *C.plait_status {
	return call(func() error {
		return create(unsafe.Pointer(out), func() (*session, error) {
			path, err := text("path", chars)
			if err != nil {
				return nil, err
			}
			return open(handleOf(h), func(o engine.Options) (*engine.Session, error) { return engine.Open(path, o) })
		})
	})
}

//export core_session_open_bytes
func core_session_open_bytes(data C.const_data, bytes C.size_t, h *C.const_options,
	out **C.plait_session,
) *C.plait_status {
	return call(func() error {
		return create(unsafe.Pointer(out), func() (*session, error) {
			model, err := array[byte]("model", unsafe.Pointer(data), bytes, maxBytes)
			if err != nil {
				return nil, err
			}
			return open(handleOf(h), func(o engine.Options) (*engine.Session, error) { return engine.OpenBytes(model, o) })
		})
	})
}

//export core_session_usage
func core_session_usage(h *C.const_session, out *C.plait_usage) *C.plait_status {
	return callOn(handleOf(h), func(s *session) error {
		u := s.Usage()
		return fill("usage", out, C.plait_usage{
			weights: C.size_t(u.Weights), working: C.size_t(u.Working), peak: C.size_t(u.Peak),
		})
	})
}

//export core_session_trim
func core_session_trim(h *C.plait_session) *C.plait_status {
	return callOn(handleOf(h), func(s *session) error {
		s.Trim()
		return nil
	})
}

//export core_session_end_trace
func core_session_end_trace(h *C.plait_session, out **C.const_char) *C.plait_status {
	return callOn(handleOf(h), func(s *session) error {
		return point("path", unsafe.Pointer(out), func() (unsafe.Pointer, error) {
			path, err := s.EndTrace()
			if path == "" {
				return unsafe.Pointer(noText), err
			}
			s.pinning.Lock()
			defer s.pinning.Unlock()
			return unsafe.Pointer(pinText(&s.pinned, path)), err
		})
	})
}

//export core_session_stamp
func core_session_stamp(h *C.const_session, out *C.uint64_t) *C.plait_status {
	return callOn(handleOf(h), func(s *session) error {
		*out = C.uint64_t(s.Stamp())
		return nil
	})
}

//export core_session_release
func core_session_release(h *C.plait_session) {
	release[*session](handleOf(h))
	returnMemory() // Only now does nothing lead to the session.
}
