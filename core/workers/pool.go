// Package workers holds the pool of threads that the segments, the kernels and the concurrent runs of
// a session share.
//
// It is implementation, not public API.
package workers

import (
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Loop is the body of a parallel loop. The caller of For is worker 0.
type Loop interface {
	Do(worker, i int)
}

// Job is work that a free worker may join, such as a run that has several segments ready.
type Job interface {
	// Help does what there is to do, and returns rather than wait for more. It does not panic.
	Help(worker int)
}

// Pool runs one parallel loop at a time. The caller works too, and everyone claims iterations one
// by one. A nil Pool is the caller alone.
type Pool struct {
	size    int
	stopped sync.WaitGroup
	closing atomic.Bool

	offers chan Job
	shares []share // by worker

	// A line that another core has read takes as long to write as a small task takes to run.
	_     cacheLine
	guest atomic.Bool         // an idle caller is sitting in
	taken atomic.Bool         // by the caller whose loop is running
	fault atomic.Pointer[any] // the first panic of the loop

	_        cacheLine
	posted   signal
	_        cacheLine
	finished signal // counts the iterations that others than their callers have done
	_        cacheLine
}

// cacheLine keeps the words that threads spin on away from those that they write.
type cacheLine [64]byte

// New returns a pool of the given number of workers, the caller included. It must be closed.
func New(size int) *Pool {
	p := &Pool{size: size, offers: make(chan Job, 4*size), shares: make([]share, size)}
	for worker := 1; worker < size; worker++ {
		p.stopped.Go(func() { p.serve(worker) })
	}
	return p
}

// Size returns the number of workers, the caller included.
func (p *Pool) Size() int {
	if p == nil {
		return 1
	}
	return p.size
}

// Seats returns how many numbers a loop's workers can have: one each, and one for an idle caller.
func (p *Pool) Seats() int {
	if p.Size() == 1 {
		return 1
	}
	return p.size + 1
}

// Offer asks for a worker to join a job once one is free, and reports whether one will.
func (p *Pool) Offer(job Job) bool {
	select {
	case p.offers <- job:
		p.posted.raise()
		return true
	default:
		return false
	}
}

// Mark notes the moment before a caller finds that it has nothing to do.
type Mark uint32

// Mark returns the present moment.
func (p *Pool) Mark() Mark { return Mark(p.posted.count()) }

// Wake ends the Idle of all whose marks are older.
func (p *Pool) Wake() { p.posted.raise() }

// Idle helps with the loop that is running, and waits until something has happened since the mark.
func (p *Pool) Idle(since Mark) {
	if p.size > 1 && p.guest.CompareAndSwap(false, true) {
		// The loop may be another run's, so its end is not waited for.
		for p.Mark() == since && p.claimOne(p.size) {
			p.finished.raise()
		}
		p.guest.Store(false)
	}
	p.posted.await(uint32(since))
}

// Close stops the workers. No loop may be running.
func (p *Pool) Close() {
	p.closing.Store(true)
	p.posted.raise()
	p.stopped.Wait()
}

// For calls loop.Do for each i below n, and waits for all. A panic on any worker is raised again
// in the caller. While another caller has the pool, this one goes on alone, which gives
// concurrent runs more throughput than taking turns would.
func (p *Pool) For(n int, loop Loop) {
	for i := range n {
		if i < n-1 && n <= maxShared && p.Size() > 1 && !p.taken.Load() && p.taken.CompareAndSwap(false, true) {
			p.spread(i, n, loop)
			return
		}
		loop.Do(0, i)
	}
}

// spread runs the iterations from first on, with all the workers that are free.
func (p *Pool) spread(first, n int, loop Loop) {
	seen := p.finished.count()
	for worker := range p.shares {
		p.shares[worker].set(loop, first+(n-first)*worker/p.size, first+(n-first)*(worker+1)/p.size)
	}
	p.posted.raise()
	end := seen + uint32(n-first)
	for p.claimOne(0) {
		end--
	}
	for ; seen != end; seen = p.finished.count() {
		p.finished.await(seen)
	}

	fault := p.fault.Swap(nil)
	p.taken.Store(false)
	if fault != nil {
		panic(*fault)
	}
}

func (p *Pool) serve(worker int) {
	debug.SetPanicOnFault(true)
	for {
		seen := p.posted.count()
		if p.closing.Load() {
			return
		}
		p.help(worker)
		select {
		case job := <-p.offers:
			job.Help(worker)
		default:
			p.posted.await(seen)
		}
	}
}

// help runs iterations until none is left. It reports those of its own share together, and no other
// loop can start before it has.
func (p *Pool) help(worker int) {
	var done uint32
	for p.claimFrom(&p.shares[worker], true, worker) {
		done++
	}
	if done > 0 {
		p.finished.raiseBy(done)
	}
	for p.claimOne(worker) {
		p.finished.raise()
	}
}

// claimOne runs an iteration, if one is left.
func (p *Pool) claimOne(worker int) bool {
	own := min(worker, p.size-1)
	for step := range p.size {
		if p.claimFrom(&p.shares[(own+step)%p.size], step == 0, worker) {
			return true
		}
	}
	return false
}

// claimFrom is claimOne for one share. Its loop may be read only once an iteration is claimed: until
// then, the caller may be gone.
func (p *Pool) claimFrom(s *share, own bool, worker int) bool {
	i, ok := s.take(own)
	if ok {
		p.do(s.loop, worker, i)
	}
	return ok
}

func (p *Pool) do(loop Loop, worker, i int) {
	defer func() {
		if recovered := recover(); recovered != nil {
			fault := recovered // Only a panic pays for the allocation.
			p.fault.CompareAndSwap(nil, &fault)
		}
	}()
	loop.Do(worker, i)
}
