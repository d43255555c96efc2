// Package executor runs plans.
//
// It does one thing: it runs a segment's steps once its count of waits reaches zero. A segment that
// must wait, for a device or for a body, parks where it is, and its worker takes another.
//
// All that changes during a run lives in pooled frames, so any number of runs share an Executor, and
// a run whose shapes its frames have seen last does no shape work and allocates nothing here.
//
// It is implementation, not public API.
package executor

import (
	"context"
	"sync"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/workers"
)

// Options is what an executor runs with. Executors may share all of it.
type Options struct {
	Pool  *workers.Pool
	Heaps []*device.Heap // by place
	Mode  Mode
	Trace *Trace // nil for none
}

// Executor runs one plan, and keeps the memory of finished runs for the next.
type Executor struct {
	Options
	plan  *plan.Plan
	tuner tuner

	mu     sync.Mutex
	idle   []*run
	closed bool
}

// New returns an executor of the plan.
func New(p *plan.Plan, o Options) *Executor {
	e := &Executor{Options: o, plan: p}
	e.tuner.init(p, o)
	return e
}

// Plan returns what it runs.
func (e *Executor) Plan() *plan.Plan { return e.plan }

// ShapeError is the failure of a run whose input shapes do not suit the plan.
type ShapeError struct{ error }

func (e ShapeError) Unwrap() error { return e.error }

// Crowded is the failure of a run that could not start, because its memory is in use.
type Crowded struct{ error }

func (e Crowded) Unwrap() error { return e.error }

// Run runs the plan, and fills outputs with tensors whose memory comes from alloc, which is called
// from any goroutine, but never twice at once. Their shapes are shared, and must not be changed.
//
// It stops before the next step once ctx is done or a node fails, and returns only when no worker
// and no device is using the run's memory. It is safe for concurrent use.
func (e *Executor) Run(ctx context.Context, inputs []*tensor.Tensor, outputs []tensor.Tensor, alloc kernel.Allocator) error {
	return e.RunAfter(ctx, nil, inputs, outputs, alloc)
}

// RunAfter is Run for a plan with one device, which touches the inputs and outputs that lie there only
// once an event is done, unless that is nil.
func (e *Executor) RunAfter(ctx context.Context, ready device.Event, inputs []*tensor.Tensor, outputs []tensor.Tensor, alloc kernel.Allocator) error {
	r := e.take()
	defer e.putBack(r)
	return r.run(ctx, ready, inputs, outputs, alloc)
}

// Trim frees the memory of the runs that have finished.
func (e *Executor) Trim() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, r := range e.idle {
		r.free()
	}
	e.idle = nil
}

// Close is Trim for good. Runs may go on, or even start, but then free their own memory.
func (e *Executor) Close() {
	e.mu.Lock()
	e.closed = true
	e.mu.Unlock()
	e.Trim()
}

func (e *Executor) take() *run {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.idle) == 0 {
		return newRun(e)
	}
	r := e.idle[len(e.idle)-1]
	e.idle = e.idle[:len(e.idle)-1]
	return r
}

func (e *Executor) putBack(r *run) {
	r.end()
	e.mu.Lock()
	closed := e.closed
	if !closed {
		e.idle = append(e.idle, r)
	}
	e.mu.Unlock()
	if closed {
		r.free()
	}
}
