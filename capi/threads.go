//go:build cgo

package main

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Go runs at most GOMAXPROCS threads at once, and hands over between them only every 10 ms or so.
// The host's threads expect the system's scheduler, so the limit is kept above the number that
// compute. It never falls, because each change stops the world.
var threads struct {
	busy    atomic.Int64
	limit   atomic.Int64
	raising sync.Mutex
}

// occupy notes that n more threads compute, or fewer if n is negative.
func occupy(n int) {
	needed := threads.busy.Add(int64(n)) + 1 // One is spare, for short calls and the collector.
	if needed <= threads.limit.Load() {
		return
	}
	threads.raising.Lock()
	defer threads.raising.Unlock()
	limit := max(int(needed), runtime.GOMAXPROCS(0))
	runtime.GOMAXPROCS(limit)
	threads.limit.Store(int64(limit))
}

// enter counts the caller of a run. The first brings the session's workers, which all share.
func (s *session) enter() {
	if s.callers.Add(1) == 1 {
		occupy(s.Threads())
	} else {
		occupy(1)
	}
}

func (s *session) leave() {
	if s.callers.Add(-1) == 0 {
		occupy(-s.Threads())
	} else {
		occupy(-1)
	}
}
