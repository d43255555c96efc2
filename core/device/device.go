package device

import (
	"cmp"
	"fmt"
	"time"
)

// Device is a processor with memory of its own, which works on while the host goes ahead.
//
// Its memory is given as slices, so that tensors and arenas need no second form, but the host must
// never touch their elements.
type Device interface {
	Name() string
	// Alloc returns memory that is aligned to Alignment. No work may still be using it at Free.
	Alloc(size int) ([]byte, error)
	Free(memory []byte)
	// Enter and Leave stand around the calls that queue work on streams, on one goroutine.
	Enter()
	Leave()
	NewStream() (Stream, error)
	// NewEvent returns an event, which can tell its Time only if it is timed.
	NewEvent(timed bool) (Event, error)
}

// Replayer is a device that can record work once, and then queue all of it in one call.
type Replayer interface {
	// Capture records the work that queue puts on the streams, and does none of it. That may be
	// kernels, copies within the device, and records of events and waits for those records.
	// The addresses that it uses are fixed. It is called between Enter and Leave.
	Capture(streams []Stream, queue func() error) (Replay, error)
}

// Replay is work that was captured.
type Replay interface {
	// Launch queues it, after all that is on any of its streams, and before all that follows there.
	Launch() error
	Close()
}

// Shared is a device on which the caller works too.
type Shared interface {
	Device
	// Holds fails unless all the memory lies on the device.
	Holds(memory []byte) error
	// Mark returns an event that stands for the work that is queued on a stream of the caller's.
	Mark(stream uintptr) (Event, error)
}

// Failure is the error of a device that is missing, or that has failed.
type Failure struct{ error }

func (f Failure) Unwrap() error { return f.error }

// Failuref returns a Failure.
func Failuref(format string, args ...any) error { return Failure{fmt.Errorf(format, args...)} }

// Stream is a queue of work that a device does in order. Its methods return once the work is
// queued, and all memory that the work touches, the host's too, must stay as it is until it is done.
//
// Work that fails spoils its stream, and those that wait for it: the results of what follows are
// arbitrary, and their events report the failure, until Sync.
type Stream interface {
	Device() Device
	// Upload may read src at once.
	Upload(dst, src []byte) error
	// Download may write dst as late as when the host sees that it is done.
	Download(dst, src []byte) error
	// Copy copies within the device.
	Copy(dst, src []byte) error
	// Record makes the event stand for all the work that is queued so far.
	Record(e Event) error
	// Wait holds back the work that is queued later, until what the event now stands for is done.
	Wait(e Event) error
	// Sync blocks until all the work is done. It returns the first failure, and forgets it.
	Sync() error
	Close()
}

// Event is a point in a stream. It must be recorded before anything else is done with it.
type Event interface {
	Done() bool
	// Await blocks until the event is done, and returns the failure of any work before it.
	Await() error
	// Time returns when it was done.
	Time() time.Time
	Close()
}

// Name returns what messages call a device, or the host for nil.
func Name(d Device) string {
	if d == nil {
		return "the host"
	}
	return d.Name()
}

// Now does some work on a stream of its own, outside any run, and waits for it.
func Now(d Device, work func(s Stream) error) error {
	stream, err := d.NewStream()
	if err != nil {
		return err
	}
	defer stream.Close()
	d.Enter()
	err = work(stream)
	d.Leave()
	return cmp.Or(err, stream.Sync())
}
