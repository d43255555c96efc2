package executor

import (
	"sync"
	"time"

	"github.com/plait-runtime/plait/core/device"
)

// task is a segment of a frame. It goes on from the step at which it last parked.
type task struct {
	frame   *frame
	segment int
}

// outcome is why a task has left its worker: it failed, it parked, or else it finished.
type outcome struct {
	err   error
	body  *frame       // that it waits for, and which is yet to start
	event device.Event // that it waits for
}

// scheduler is the ready queue of a run, and the counts that fill it.
type scheduler struct {
	mu       sync.Mutex
	parallel bool
	ready    readyQueue
	busy     int  // tasks that are on a worker, or parked on an event
	helpers  int  // workers that were asked to help, and have not left
	resting  bool // the caller has nothing to do
	failure  error

	unfinished bool // only the caller touches this
}

// panicked carries a panic from a worker to the caller.
type panicked struct{ value any }

func (panicked) Error() string { return "a step panicked" }

// schedule runs the main frame to its end. The caller works too, and in serial mode it alone does.
func (r *run) schedule() error {
	r.mu.Lock()
	r.parallel, r.unfinished = r.trial.parallel, true
	r.start(r.main)
	for r.work(0); r.busy > 0; r.work(0) {
		mark := r.Pool.Mark()
		r.resting = true
		r.mu.Unlock()
		r.Pool.Idle(mark)
		r.mu.Lock()
		r.resting = false
	}
	failure := r.failure
	r.ready.reset()
	r.failure, r.unfinished = nil, failure != nil
	r.mu.Unlock()
	if p, ok := failure.(panicked); ok { //nolint:errorlint // Nothing wraps one.
		panic(p.value)
	}
	return failure
}

// Help is how a worker of the pool joins. By now the run may have ended, or be another.
func (r *run) Help(worker int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.parallel {
		r.work(worker)
	}
	r.helpers--
}

// work runs ready tasks, the best-ranked first, until there is none.
// Like all that follows, it is called with the lock held.
func (r *run) work(worker int) {
	for r.failure == nil && r.ready.size() > 0 {
		t := r.ready.pop()
		r.busy++
		if r.ready.size() > 0 {
			r.callForHelp()
		}
		r.mu.Unlock()
		o := t.frame.advance(t.segment, worker)
		r.mu.Lock()
		r.settle(t, o)
	}
	if r.busy == 0 && r.resting {
		r.Pool.Wake()
	}
}

func (r *run) callForHelp() {
	if r.resting {
		r.Pool.Wake()
	} else if r.parallel && r.helpers < r.Pool.Size()-1 && r.Pool.Offer(r) {
		r.helpers++
	}
}

func (r *run) settle(t task, o outcome) {
	if o.event != nil {
		go r.resumeAfter(o.event, t) // A lane parks once at a time, so this is a waiter for each stream.
		return
	}
	switch r.busy--; {
	case o.err != nil && r.failure == nil:
		r.failure = o.err
	case o.body != nil:
		o.body.caller, o.body.base = t, t.frame.rank(t.segment)
		r.start(o.body)
	case o.err == nil:
		r.finish(t)
	}
}

// resumeAfter is not called with the lock held. The task meets any failure when it awaits again.
func (r *run) resumeAfter(event device.Event, t task) {
	_ = event.Await()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.busy--
	r.push(t)
	r.callForHelp()
}

func (r *run) start(f *frame) {
	f.left = len(f.Segments)
	for index := range f.Segments {
		if f.segments[index] = (progress{waits: f.Segments[index].Waits}); f.Segments[index].Waits == 0 {
			r.push(task{f, index})
		}
	}
	r.returnIfDone(f)
}

func (r *run) finish(t task) {
	f := t.frame
	for _, next := range f.Segments[t.segment].Triggers {
		if f.segments[next].waits--; f.segments[next].waits == 0 {
			r.push(task{f, next})
		}
	}
	f.left--
	r.returnIfDone(f)
}

func (r *run) returnIfDone(f *frame) {
	if f.left == 0 && f != r.main {
		r.push(f.caller)
	}
}

func (r *run) push(t task) { r.ready.push(t, t.frame.rank(t.segment)) }

// rank is the longest path from a segment to the end of the run. A body's segments outrank the one
// that waits for them, so calls go depth first, and few frames are live.
func (f *frame) rank(segment int) time.Duration {
	if ranks := f.run.trial.ranks; f == f.run.main && ranks != nil {
		return ranks[segment]
	}
	return f.base + f.Segments[segment].Rank
}
