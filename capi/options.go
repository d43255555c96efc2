package main

// #include "exports.h"
import "C"

import (
	"cmp"
	"sync"
	"unsafe"

	"github.com/plait-runtime/plait/internal/engine"
)

type options struct {
	counted
	mu      sync.Mutex
	current engine.Options
}

func (*options) kind() string { return "options" }

func (*options) free() {}

// readOptions returns what a handle says now. NULL says the defaults.
func readOptions(h handle) (engine.Options, error) {
	if h == (handle{}) {
		return engine.Options{}, nil
	}
	o, err := acquire[*options](h)
	if err != nil {
		return engine.Options{}, err
	}
	defer o.done()
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.current, nil
}

//export core_options_create
func core_options_create(out **C.plait_options) *C.plait_status {
	return call(func() error {
		return create(unsafe.Pointer(out), func() (*options, error) { return new(options), nil })
	})
}

//export core_options_set
func core_options_set(h *C.plait_options, keyChars, valueChars *C.const_char) *C.plait_status {
	return callOn(handleOf(h), func(o *options) error {
		key, keyErr := text("key", keyChars)
		value, valueErr := text("value", valueChars)
		if err := cmp.Or(keyErr, valueErr); err != nil {
			return err
		}
		o.mu.Lock()
		defer o.mu.Unlock()
		return o.current.Set(key, value)
	})
}

//export core_options_release
func core_options_release(h *C.plait_options) { release[*options](handleOf(h)) }
