package main

// #include "exports.h"
import "C"

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"sync"
	"time"
	"unsafe"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/internal/engine"
)

const maxTimeoutMilliseconds = math.MaxInt64 / int64(time.Millisecond)

// runSettings is what a run takes from its options.
type runSettings struct {
	ctx          context.Context // done once the cancel flag is set
	timeout      time.Duration   // 0 is none
	stateHandle  handle          // not the state itself, which the options must not keep from its release
	outputDevice device.Shared   // of new values; nil for the host
	stream       uintptr         // of the caller's, on the session's device
}

type runOptions struct {
	counted
	mu      sync.Mutex
	current runSettings
	cancel  context.CancelFunc // of current.ctx
}

func (*runOptions) kind() string { return "run_options" }

func (*runOptions) free() {}

// renew clears the cancel flag, for later runs only.
func (o *runOptions) renew() { o.current.ctx, o.cancel = context.WithCancel(context.Background()) }

// readRunOptions returns what a handle says now. NULL says the defaults.
func readRunOptions(h handle) (runSettings, error) {
	if h == (handle{}) {
		return runSettings{ctx: context.Background()}, nil
	}
	o, err := acquire[*runOptions](h)
	if err != nil {
		return runSettings{}, err
	}
	defer o.done()
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.current, nil
}

func changeRunOptions(h *C.plait_run_options, change func(*runOptions) error) *C.plait_status {
	return callOn(handleOf(h), func(o *runOptions) error {
		o.mu.Lock()
		defer o.mu.Unlock()
		return change(o)
	})
}

//export core_run_options_create
func core_run_options_create(out **C.plait_run_options) *C.plait_status {
	return call(func() error {
		return create(unsafe.Pointer(out), func() (*runOptions, error) {
			o := new(runOptions)
			o.renew()
			return o, nil
		})
	})
}

//export core_run_options_set
func core_run_options_set(h *C.plait_run_options, keyChars, valueChars *C.const_char) *C.plait_status {
	return changeRunOptions(h, func(o *runOptions) error {
		key, keyErr := text("key", keyChars)
		value, valueErr := text("value", valueChars)
		if err := cmp.Or(keyErr, valueErr); err != nil {
			return err
		}
		switch key {
		case "timeout_ms":
			milliseconds, err := strconv.ParseInt(value, 10, 64)
			if err != nil || milliseconds < 0 || milliseconds > maxTimeoutMilliseconds {
				return invalid("run option %q is %q, expected a whole number from 0 to %d", key, value, maxTimeoutMilliseconds)
			}
			o.current.timeout = time.Duration(milliseconds) * time.Millisecond
		case "output_device":
			on, err := engine.OpenDevice(value)
			if err != nil {
				return err
			}
			o.current.outputDevice = on
		default:
			return invalid(`unknown run option %q, expected "timeout_ms" or "output_device"`, key)
		}
		return nil
	})
}

//export core_run_options_set_cancelled
func core_run_options_set_cancelled(h *C.plait_run_options, cancelled C.bool) *C.plait_status {
	return changeRunOptions(h, func(o *runOptions) error {
		if cancelled {
			o.cancel()
		} else if o.current.ctx.Err() != nil {
			o.renew()
		}
		return nil
	})
}

//export core_run_options_set_state
func core_run_options_set_state(h *C.plait_run_options, st *C.plait_state) *C.plait_status {
	return changeRunOptions(h, func(o *runOptions) error {
		if st != nil {
			if err := check[*state](handleOf(st)); err != nil {
				return err
			}
		}
		o.current.stateHandle = handleOf(st)
		return nil
	})
}

//export core_run_options_release
func core_run_options_release(h *C.plait_run_options) { release[*runOptions](handleOf(h)) }
