package workers

import (
	"math"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// spinTime covers the gap between two kernels of a run, and leaves an idle session using no CPU.
const spinTime = 50 * time.Microsecond

const (
	futexWaitPrivate = 128
	futexWakePrivate = 129
)

// signal is a counter that threads wait on: they spin, and then park on a futex.
// Waking a goroutine through a channel takes longer than many kernels do.
type signal struct {
	raised atomic.Uint32
	parked atomic.Int32
}

func (s *signal) count() uint32 { return s.raised.Load() }

func (s *signal) raise() { s.raiseBy(1) }

func (s *signal) raiseBy(n uint32) {
	s.raised.Add(n)
	if s.parked.Load() > 0 {
		_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&s.raised)), futexWakePrivate, math.MaxInt32)
	}
}

// await returns once the count is no longer the one seen.
func (s *signal) await(seen uint32) {
	if s.spin(seen) {
		return
	}
	for start := time.Now(); time.Since(start) < spinTime; {
		_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
		if s.spin(seen) {
			return
		}
	}
	s.parked.Add(1)
	for s.count() == seen {
		// Not a raw call: Go must know that this thread is blocked. An error means "look again".
		_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&s.raised)), futexWaitPrivate, uintptr(seen), 0, 0, 0)
	}
	s.parked.Add(-1)
}

func (s *signal) spin(seen uint32) (raised bool) {
	for range 256 {
		if s.count() != seen {
			return true
		}
		pause()
	}
	return false
}
