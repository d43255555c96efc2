package main

// #include "exports.h"
import "C"

import (
	"context"
	"runtime"
	"unsafe"

	"github.com/plait-runtime/plait/internal/engine"
)

// A caller may start any number of jobs, but each that computes takes a thread and a frame, and
// each callback a thread. Go ends the process at 10,000 threads, so the rest wait, as goroutines.
var (
	maxComputing = max(16, runtime.NumCPU()) // for each session
	callingBack  = make(chan struct{}, 256)
)

// job is a run on a goroutine of its own, for a callback or for a queue.
type job struct {
	run
	outputs []handle // as the caller gave them
	cancel  context.CancelFunc
	ended   chan struct{} // closed once the job borrows nothing
	err     error
}

// newJob checks the arguments, and returns a job that must be performed.
func newJob(a *arguments, outputValues *C.const_value_handle, outputCount C.size_t) (*job, error) {
	j := &job{ended: make(chan struct{})}
	j.Alloc = j.alloc
	// Guarded here, so that a fault in the caller's arrays leaves nothing borrowed.
	if err := engine.Guard(func() error {
		j.outputs = make([]handle, min(outputCount, maxValues))
		if outputValues != nil || outputCount > maxValues {
			given, err := array[handle]("outputs", unsafe.Pointer(outputValues), outputCount, maxValues)
			if err != nil {
				return err
			}
			copy(j.outputs, given)
		}
		return j.take(a, j.outputs)
	}); err != nil {
		j.letGo()
		return nil, err
	}
	j.ctx, j.cancel = context.WithCancel(j.ctx)
	return j, nil
}

// perform computes, once the session gives the job its turn.
func (j *job) perform() {
	select {
	case j.session.turns <- struct{}{}:
		j.err = engine.Guard(j.compute)
		<-j.session.turns
	case <-j.ctx.Done():
		j.err = engine.Stopped(j.ctx)
	}
	if j.err != nil {
		j.discard()
	}
	j.cancel()
	j.letGo()
	close(j.ended)
}

func (j *job) hasEnded() bool {
	select {
	case <-j.ended:
		return true
	default:
		return false
	}
}

func (j *job) callBack(callback C.plait_callback, userData C.uintptr_t) {
	callingBack <- struct{}{}
	defer func() { <-callingBack }()
	j.deliver(j.outputs)
	outputs := (**C.plait_value)(addressOf(j.outputs))
	C.call_back(callback, userData, statusOf(j.err), outputs, C.size_t(len(j.outputs)))
}

//export core_start
func core_start(h *C.plait_session, runOptions *C.const_run_options,
	inputNames *C.const_name, inputs *C.const_value_handle, inputCount C.size_t,
	outputNames *C.const_name, outputs *C.const_value_handle, outputCount C.size_t,
	callback C.plait_callback, userData C.uintptr_t,
) *C.plait_status {
	return call(func() error {
		if callback == nil {
			return null("callback")
		}
		a := arguments{handleOf(h), handleOf(runOptions), inputNames, outputNames, inputs, inputCount}
		j, err := newJob(&a, outputs, outputCount)
		if err != nil {
			return err
		}
		go func() {
			j.perform()
			j.callBack(callback, userData)
		}()
		return nil
	})
}
