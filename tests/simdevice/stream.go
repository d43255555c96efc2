package simdevice

import (
	"cmp"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/device"
)

type stream struct {
	*Device
	queue   []*work
	failure error
}

// work is one entry of a stream.
type work struct {
	after   *work // of another stream, that it waits for
	do      func() error
	done    time.Time
	failure error // its own, or one before it
}

// NewStream returns an empty stream.
func (d *Device) NewStream() (device.Stream, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	s := &stream{Device: d}
	d.streams = append(d.streams, s)
	d.counts.Streams = max(d.counts.Streams, len(d.streams))
	return handle{s}, nil
}

// handle is a stream as the executor has it.
type handle struct{ s *stream }

func (h handle) Device() device.Device { return h.s.Device }

// add queues work, and now and then lets some work of any stream be done.
func (s *stream) add(w *work, count func(c *Counts)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	assert.Positive(s.t, s.entered, "work is queued outside Enter and Leave")
	assert.True(s.t, slices.Contains(s.streams, s), "work is queued on a closed stream")
	s.queue = append(s.queue, w)
	s.counts.Queued++
	if s.counts.MostQueued = max(s.counts.MostQueued, s.counts.Queued); count != nil {
		count(&s.counts)
	}
	for s.gate == nil && s.random.IntN(4) == 0 && s.step() {
		continue
	}
	return nil
}

// step does the next work of some stream that can go on, and reports whether there was one.
func (d *Device) step() bool {
	able := slices.DeleteFunc(slices.Clone(d.streams), func(s *stream) bool {
		return len(s.queue) == 0 || s.queue[0].after != nil && s.queue[0].after.done.IsZero()
	})
	if len(able) == 0 {
		return false
	}
	s := able[d.random.IntN(len(able))]
	w := s.queue[0]
	if w.after != nil {
		s.failure = cmp.Or(s.failure, w.after.failure)
	}
	if w.do != nil && s.failure == nil {
		s.failure = w.do()
	}
	s.queue, w.done, w.failure = s.queue[1:], time.Now(), s.failure
	d.counts.Queued--
	return true
}

// until does work, with the lock held, until a condition holds.
func (d *Device) until(holds func() bool) {
	for !holds() {
		if gate := d.gate; gate != nil {
			d.mu.Unlock()
			<-gate
			d.mu.Lock()
		} else if !d.step() {
			panic("the streams wait for each other")
		}
	}
}

func (h handle) Upload(dst, src []byte) error {
	return h.s.add(&work{do: func() error {
		memory, err := h.s.reach(dst)
		copy(memory, src)
		return err
	}}, func(c *Counts) { c.Uploaded += len(src) })
}

func (h handle) Download(dst, src []byte) error {
	return h.s.add(&work{do: func() error {
		memory, err := h.s.reach(src)
		copy(dst, memory)
		return err
	}}, func(c *Counts) { c.Downloaded += len(src) })
}

func (h handle) Copy(dst, src []byte) error {
	return h.s.add(&work{do: func() error {
		to, toErr := h.s.reach(dst)
		from, fromErr := h.s.reach(src)
		copy(to, from)
		return cmp.Or(toErr, fromErr)
	}}, nil)
}

func (h handle) Record(e device.Event) error {
	w := &work{}
	h.s.mu.Lock()
	e.(*event).work = w
	h.s.mu.Unlock()
	return h.s.add(w, nil)
}

func (h handle) Wait(e device.Event) error {
	other := e.(*event)
	other.mu.Lock()
	w := &work{after: other.recorded()}
	other.mu.Unlock()
	if h.s.Device != other.Device {
		h.s.t.Error("a stream waits for another device's event")
	}
	return h.s.add(w, nil)
}

func (h handle) Sync() error {
	h.s.mu.Lock()
	defer h.s.mu.Unlock()
	h.s.until(func() bool { return len(h.s.queue) == 0 })
	failure := h.s.failure
	h.s.failure = nil
	return failure
}

// Close lets the marks that are still queued pass. Any other work would outlive its memory.
func (h handle) Close() {
	h.s.mu.Lock()
	defer h.s.mu.Unlock()
	assert.False(h.s.t, slices.ContainsFunc(h.s.queue, func(w *work) bool { return w.do != nil }), "a stream is closed with work queued")
	h.s.until(func() bool { return len(h.s.queue) == 0 })
	h.s.streams = slices.DeleteFunc(h.s.streams, func(s *stream) bool { return s == h.s })
}

type event struct {
	*Device
	work *work
}

// NewEvent returns an event that is not yet recorded.
func (d *Device) NewEvent(bool) (device.Event, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.events++
	return &event{Device: d}, nil
}

func (e *event) recorded() *work {
	if !assert.NotNil(e.t, e.work, "an event is used before it is recorded") {
		return &work{done: time.Now()}
	}
	return e.work
}

func (e *event) Done() bool { return !e.Time().IsZero() }

func (e *event) Await() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	w := e.recorded()
	e.until(func() bool { return !w.done.IsZero() })
	return w.failure
}

func (e *event) Time() time.Time {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.recorded().done
}

func (e *event) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.events--
}
