package driver

import (
	"time"
	"unsafe"
)

// The handles of a context.
type (
	// Stream is a CUstream.
	Stream uintptr
	// Event is a CUevent.
	Event uintptr
)

// NewStream returns a stream that never waits for the default one.
func (c *Context) NewStream() (s Stream, err error) {
	err = c.entered(streamCreate, uintptr(unsafe.Pointer(&s)), streamNonBlocking)
	return s, err
}

// CloseStream destroys a stream, once its work is done.
func (c *Context) CloseStream(s Stream) { c.destroy(streamDestroy, uintptr(s)) }

// Sync blocks until the work of a stream is done.
func (c *Context) Sync(s Stream) error { return c.entered(streamSynchronize, uintptr(s)) }

// NewEvent returns an event. One that is timed costs more to record and to wait for.
func (c *Context) NewEvent(timed bool) (e Event, err error) {
	var flags uintptr = eventUntimed
	if timed {
		flags = 0
	}
	err = c.entered(eventCreate, uintptr(unsafe.Pointer(&e)), flags)
	return e, err
}

// CloseEvent destroys an event. Streams that wait for it still do.
func (c *Context) CloseEvent(e Event) { c.destroy(eventDestroy, uintptr(e)) }

// Record queues an event.
func (c *Context) Record(s Stream, e Event) error { return c.do(eventRecord, uintptr(e), uintptr(s)) }

// Wait queues a wait for the latest record of an event.
func (c *Context) Wait(s Stream, e Event) error {
	return c.do(streamWaitEvent, uintptr(s), uintptr(e), 0)
}

// Done reports whether an event is past, or has failed.
func (c *Context) Done(e Event) (bool, error) {
	c.Enter()
	defer c.Leave()
	result := c.driver.call(eventQuery, uintptr(e))
	if result == errNotReady {
		return false, nil
	}
	return true, c.check(eventQuery, result)
}

// Await blocks until an event is past.
func (c *Context) Await(e Event) error { return c.entered(eventSynchronize, uintptr(e)) }

// Between returns the time from one event to another, which are both timed and past.
func (c *Context) Between(start, end Event) (time.Duration, error) {
	var milliseconds float32
	err := c.entered(eventElapsedTime, uintptr(unsafe.Pointer(&milliseconds)), uintptr(start), uintptr(end))
	return time.Duration(float64(milliseconds) * float64(time.Millisecond)), err
}
