// Package executor runs plans.
//
// All that changes during a run lives in a frame, so any number of runs share an Executor, and a
// run whose shapes its frame has seen last does no shape work and allocates nothing here.
//
// It is implementation, not public API.
package executor

import (
	"context"
	"sync"

	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/workers"
)

// Alloc returns the memory for the i-th output of a run. It must not keep the shape.
type Alloc func(i int, t tensor.Type, shape tensor.Shape, size int) ([]byte, error)

// Executor runs one plan, and keeps the frames of finished runs for the next.
type Executor struct {
	plan *plan.Plan
	pool *workers.Pool

	mu     sync.Mutex
	idle   []*frame
	closed bool
}

// New returns an executor whose kernels run on the pool.
func New(p *plan.Plan, pool *workers.Pool) *Executor { return &Executor{plan: p, pool: pool} }

// Run runs the plan on inputs of its types, and fills outputs with tensors whose memory comes from
// alloc. Their shapes are shared, and must not be changed. It stops between two steps once ctx is
// done. It is safe for concurrent use.
func (e *Executor) Run(ctx context.Context, inputs []*tensor.Tensor, outputs []tensor.Tensor, alloc Alloc) error {
	f := e.takeFrame()
	defer e.returnFrame(f)
	if err := f.begin(inputs, alloc); err != nil {
		return err
	}
	if err := f.runSegments(ctx); err != nil {
		return err
	}
	for i, slot := range e.plan.Outputs {
		outputs[i] = f.slots[slot]
	}
	return nil
}

// Close frees the frames. Runs may go on, or even start, but then free their own.
func (e *Executor) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, f := range e.idle {
		f.free()
	}
	e.idle, e.closed = nil, true
}

func (e *Executor) takeFrame() *frame {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.idle) == 0 {
		return newFrame(e.plan, e.pool)
	}
	f := e.idle[len(e.idle)-1]
	e.idle = e.idle[:len(e.idle)-1]
	return f
}

func (e *Executor) returnFrame(f *frame) {
	f.end()
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		f.free()
	} else {
		e.idle = append(e.idle, f)
	}
}
