package executor

import (
	"context"
	"errors"
	"sync"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
)

// run is all that one run needs: its frames, its late buffers, and the state of its scheduling.
type run struct {
	*Options
	plan  *plan.Plan
	tuner *tuner
	scheduler
	shared kernel.Run
	pool   recycler
	trial  trial
	tracer *tracer // nil unless this run is traced

	main    *frame
	framing sync.Mutex
	frames  []*frame   // all but the main one
	spare   [][]*frame // by function

	allocating sync.Mutex
	alloc      kernel.Allocator
}

func newRun(e *Executor) *run {
	r := &run{Options: &e.Options, plan: e.plan, tuner: &e.tuner, spare: make([][]*frame, len(e.plan.Functions))}
	r.shared.Pool, r.pool.spare = e.Pool, map[class]*[]*lease{}
	r.shared.Heap = e.Heaps[plan.Host]
	r.main = &frame{run: r, source: e.plan.Main()}
	r.main.alloc = func(i int, t tensor.Type, shape tensor.Shape, size int) ([]byte, error) {
		r.allocating.Lock()
		defer r.allocating.Unlock()
		data, err := r.alloc(i, t, shape, size)
		if errors.Is(err, device.ErrNoMemory) { // An output may be a state's, and so working memory.
			r.pool.shed()
			return r.alloc(i, t, shape, size)
		}
		return data, err
	}
	return r
}

func (r *run) run(ctx context.Context, ready device.Event, inputs []*tensor.Tensor, outputs []tensor.Tensor, alloc kernel.Allocator) error {
	r.shared.Context, r.alloc = ctx, alloc
	r.tracer = r.Trace.begin()
	if err := r.main.layOut(inputs); errors.Is(err, device.ErrNoMemory) {
		return err
	} else if err != nil {
		return ShapeError{err}
	}
	if err := r.main.house(); err != nil {
		return Crowded{err}
	}
	if err := r.main.begin(inputs); err != nil {
		return err
	}
	if ready != nil {
		if err := r.main.follow(ready); err != nil {
			return err
		}
	}
	r.tuner.begin(&r.trial, r.main.layout)
	if err := r.schedule(); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err // The last launch may have been cut short.
	}
	r.tuner.end(&r.trial)
	for i, slot := range r.main.Outputs {
		outputs[i] = r.main.slots[slot]
	}
	return nil
}

// frameFor returns a frame for a body, which retire takes back.
func (r *run) frameFor(body *plan.Function) *frame {
	r.framing.Lock()
	defer r.framing.Unlock()
	spare := &r.spare[body.Index]
	if len(*spare) == 0 {
		r.frames = append(r.frames, &frame{run: r, source: body})
		return r.frames[len(r.frames)-1]
	}
	f := (*spare)[len(*spare)-1]
	*spare = (*spare)[:len(*spare)-1]
	return f
}

func (r *run) retire(f *frame) {
	f.forget()
	f.vacate()
	r.framing.Lock()
	defer r.framing.Unlock()
	r.spare[f.source.Index] = append(r.spare[f.source.Index], f)
}

// end lets go of all that belongs to the caller, however the run ended.
func (r *run) end() {
	if r.unfinished {
		r.abandon()
	}
	r.main.forget()
	r.tracer.end(r.parallel)
	r.shared.Context, r.alloc, r.tracer = nil, nil, nil
}

// abandon clears up after a run that stopped midway. The devices drain before anything is freed.
func (r *run) abandon() {
	r.main.drain()
	for _, f := range r.frames {
		f.drain()
	}
	r.main.releaseAll()
	clear(r.spare)
	for _, f := range r.frames {
		f.releaseAll()
		r.retire(f)
	}
	r.unfinished = false
}

func (r *run) free() {
	r.pool.shed()
	r.main.free()
	for _, f := range r.frames {
		f.free()
	}
}
