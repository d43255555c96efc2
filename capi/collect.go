//go:build cgo

package main

import (
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

// A session's graphs and plans lie on Go's heap, which an idle runtime keeps for minutes after they
// have gone. So a release collects. That takes time in proportion to what is live, and therefore
// waits until the released sessions come to a share of it.
const (
	leastGarbage = 4 << 20
	garbageShare = 4
)

var garbage atomic.Int64 // bytes, at most, of the models that have gone since the last such collection

// footprint is what a model has put on Go's heap. Its sessions share it.
type footprint struct{ bytes, sessions atomic.Int64 }

// join counts a session, and what it takes to open. Even if that fails, leave must follow.
func (f *footprint) join(open func()) {
	f.sessions.Add(1)
	before := metric(everAllocated)
	open()
	f.bytes.Add(metric(everAllocated) - before)
}

func (f *footprint) leave() {
	if f.sessions.Add(-1) == 0 {
		garbage.Add(f.bytes.Load())
	}
}

// returnMemory gives Go's free memory to the system, if that is due.
func returnMemory() {
	if due := garbage.Load(); due >= leastGarbage && due >= metric(liveBytes)/garbageShare && garbage.CompareAndSwap(due, 0) {
		debug.FreeOSMemory()
	}
}

const (
	everAllocated = "/gc/heap/allocs:bytes"
	liveBytes     = "/gc/heap/live:bytes"
)

func metric(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
