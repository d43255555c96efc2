package cuda

import (
	"cmp"
	"runtime"
	"sync"
	"time"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/cuda/internal/driver"
)

// event is a device.Event.
type event struct {
	gpu     *gpu
	handle  driver.Event
	sources []*stream // whose work it may stand for
	since   *epoch    // if it is timed
}

func (g *gpu) NewEvent(timed bool) (_ device.Event, err error) {
	e := &event{gpu: g}
	if timed {
		if e.since, err = g.epoch(); err != nil {
			return nil, err
		}
	}
	if e.handle, err = g.Context.NewEvent(timed); err != nil {
		return nil, err
	}
	return e, nil
}

// Mark returns an event that stands for the work on a CUstream of the caller's.
func (g *gpu) Mark(foreign uintptr) (device.Event, error) {
	e, err := g.NewEvent(false)
	if err != nil {
		return nil, err
	}
	g.Enter()
	defer g.Leave()
	if err := g.Record(driver.Stream(foreign), e.(*event).handle); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

func (e *event) Done() bool {
	done, _ := e.gpu.Done(e.handle)
	if done {
		_ = settle(e.sources) // Await reports any failure.
	}
	return done
}

func (e *event) Await() error { return cmp.Or(e.gpu.Await(e.handle), settle(e.sources)) }

func (e *event) Time() time.Time {
	elapsed, _ := e.gpu.Between(e.since.event, e.handle) // It fails only if the run has.
	return e.since.time.Add(elapsed)
}

func (e *event) Close() { e.gpu.CloseEvent(e.handle) }

// epoch is a moment by both the device's clock and the host's.
type epoch struct {
	event driver.Event
	time  time.Time
}

type clock struct {
	sync.Mutex
	latest *epoch
}

// epoch returns a recent one. The driver gives the time between events as a float32 of
// milliseconds, which within a second is exact to a tenth of a microsecond.
func (g *gpu) epoch() (*epoch, error) {
	g.clock.Lock()
	defer g.clock.Unlock()
	if latest := g.clock.latest; latest != nil && time.Since(latest.time) < time.Second {
		return latest, nil
	}
	handle, err := g.Context.NewEvent(true)
	if err != nil {
		return nil, err
	}
	e := &epoch{event: handle}
	runtime.AddCleanup(e, g.CloseEvent, handle)
	err = device.Now(g, func(s device.Stream) error {
		err := cmp.Or(g.Record(s.(*stream).handle, handle), g.Await(handle))
		e.time = time.Now()
		return err
	})
	if err != nil {
		return nil, err
	}
	g.clock.latest = e
	return e, nil
}
