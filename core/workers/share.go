package workers

import "sync/atomic"

// maxShared is the most iterations that shares can count.
const maxShared = 1<<32 - 1

// share is the iterations that one worker is to begin with. It takes them from the front, so its
// memory accesses run on from one to the next. Others, once idle, take them from the back, since
// fixed shares would collapse on a busy machine.
type share struct {
	bounds atomic.Uint64 // the end in the high half, and the first in the low
	loop   Loop
	_      [128 - 24]byte // Processors fetch lines in pairs.
}

func (s *share) set(loop Loop, first, end int) {
	s.loop = loop
	s.bounds.Store(uint64(end)<<32 | uint64(first))
}

func (s *share) take(own bool) (i int, ok bool) {
	for {
		bounds := s.bounds.Load()
		first, end := bounds&maxShared, bounds>>32
		switch {
		case first == end:
			return 0, false
		case own && s.bounds.CompareAndSwap(bounds, bounds+1):
			return int(first), true
		case !own && s.bounds.CompareAndSwap(bounds, bounds-1<<32):
			return int(end - 1), true
		}
	}
}
