package main

// #include "exports.h"
import "C"

import (
	"runtime"
	"strings"
	"unsafe"

	"github.com/plait-runtime/plait/internal/engine"
)

// pinEntries returns the names of entries as C reads them. They last until they are unpinned.
func pinEntries(names []string, pinned *runtime.Pinner) ([]*C.char, error) {
	texts := make([]*C.char, len(names))
	for i, name := range names {
		if strings.ContainsRune(name, 0) {
			return nil, engine.Errorf(engine.Unsupported, "the name of entry %q holds a zero byte, which a C string cannot", name)
		}
		texts[i] = pinText(pinned, name)
	}
	pin(pinned, texts)
	return texts, nil
}

//export core_session_entry_names
func core_session_entry_names(h *C.const_session, names **C.const_name, count *C.size_t) *C.plait_status {
	return callOn(handleOf(h), func(s *session) error {
		return point("names", unsafe.Pointer(names), func() (unsafe.Pointer, error) {
			return addressOf(s.entries), storeCount(count, len(s.entries))
		})
	})
}

//export core_session_entry
func core_session_entry(h *C.plait_session, chars *C.const_char, out **C.plait_session) *C.plait_status {
	return callOn(handleOf(h), func(s *session) error {
		if out == nil {
			return null("entry")
		}
		return create(unsafe.Pointer(out), func() (*session, error) {
			name, err := text("name", chars)
			if err != nil {
				return nil, err
			}
			return newSession(s.footprint, func() (*engine.Session, error) { return s.Entry(name) })
		})
	})
}
