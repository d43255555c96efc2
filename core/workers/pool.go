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
	guest  atomic.Bool // an idle caller is sitting in

	taken  atomic.Bool // by the caller whose loop is running
	loop   Loop
	shares []share             // by worker
	fault  atomic.Pointer[any] // the first panic of the loop

	_          cacheLine
	unfinished atomic.Int64
	_          cacheLine
	posted     signal
	_          cacheLine
	finished   signal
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
		for p.Mark() == since && p.claimOne(p.size) {
			continue // The loop may be another run's, so its end is not waited for.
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
	p.loop = loop
	before := p.finished.count()
	p.unfinished.Store(int64(n - first))
	for worker := range p.shares {
		p.shares[worker].set(first+(n-first)*worker/p.size, first+(n-first)*(worker+1)/p.size)
	}
	p.posted.raise()
	p.claim(0)
	p.finished.await(before)

	fault := p.fault.Swap(nil)
	p.loop = nil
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
		p.claim(worker)
		select {
		case job := <-p.offers:
			job.Help(worker)
		default:
			p.posted.await(seen)
		}
	}
}

// claim runs iterations until none is left.
func (p *Pool) claim(worker int) {
	for p.claimOne(worker) {
		continue
	}
}

// claimOne runs an iteration, if one is left. The loop may be read only once one is claimed: until
// then, its caller may be gone.
func (p *Pool) claimOne(worker int) bool {
	own := min(worker, p.size-1)
	for step := range p.size {
		if i, ok := p.shares[(own+step)%p.size].take(step == 0); ok {
			p.do(worker, i)
			if p.unfinished.Add(-1) == 0 {
				p.finished.raise()
			}
			return true
		}
	}
	return false
}

func (p *Pool) do(worker, i int) {
	defer func() {
		if recovered := recover(); recovered != nil {
			fault := recovered // Only a panic pays for the allocation.
			p.fault.CompareAndSwap(nil, &fault)
		}
	}()
	p.loop.Do(worker, i)
}
