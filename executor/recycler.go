package executor

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/plait-runtime/plait/core/device"
)

// lease is a block of the pool.
type lease struct {
	device.Block
	class class
	users int // that have yet to release it
	// pending is stamped at each release on a stream, which may still be using the block.
	pending []stamp
}

type stamp struct {
	stream device.Stream
	event  device.Event
}

// class is a place, and a size of which there are four to each doubling.
type class struct{ place, size int }

func classOf(place, size int) class {
	step := max(1<<bits.Len(uint(size))/8, device.Alignment)
	return class{place, max((size+step-1)&^(step-1), step)}
}

// recycler is the pool of a run: the buffers whose sizes are known only as it goes, and the arenas
// of bodies.
type recycler struct {
	mu    sync.Mutex
	spare map[class]*[]*lease
}

// take returns a block of the pool that the stream may write, or the host for nil.
func (r *run) take(place, size int, stream device.Stream, users int) (*lease, error) {
	c := classOf(place, size)
	l := r.pool.reuse(c, stream)
	if l == nil {
		l = &lease{class: c}
		if err := r.reserve(place, &l.Block, c.size); err != nil {
			return nil, err
		}
	}
	l.users = users
	return l, nil
}

// reserve is Heap.Reserve. Where memory is short, it first frees this run's spare blocks.
func (r *run) reserve(place int, block *device.Block, size int) error {
	if r.Heaps[place].Reserve(block, size) == nil {
		return nil
	}
	r.pool.shed()
	return r.Heaps[place].Reserve(block, size)
}

// reuse returns a spare block whose earlier uses are done, or lie before on the same stream.
func (r *recycler) reuse(c class, stream device.Stream) *lease {
	r.mu.Lock()
	defer r.mu.Unlock()
	spare := r.spare[c]
	if spare == nil {
		return nil
	}
	for i, l := range slices.Backward(*spare) {
		if !slices.ContainsFunc(l.pending, func(s stamp) bool { return s.stream != stream && !s.event.Done() }) {
			*spare = slices.Delete(*spare, i, i+1)
			l.dropStamps()
			return l
		}
	}
	return nil
}

func (l *lease) dropStamps() {
	for _, s := range l.pending {
		s.event.Close()
	}
	l.pending = l.pending[:0]
}

// release ends one use of a block, on a stream or on the host, and reports whether it was the last.
func (r *recycler) release(l *lease, stream device.Stream) (last bool, err error) {
	var event device.Event
	if stream != nil {
		if event, err = mark(stream, false); err != nil {
			return false, err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if event != nil {
		l.pending = append(l.pending, stamp{stream, event})
	}
	if l.users--; l.users == 0 {
		r.put(l)
	}
	return l.users == 0, nil
}

// mark returns a new event that stands for all that is queued on a stream.
func mark(stream device.Stream, timed bool) (device.Event, error) {
	event, err := stream.Device().NewEvent(timed)
	if err != nil {
		return nil, err
	}
	if err := stream.Record(event); err != nil {
		event.Close()
		return nil, err
	}
	return event, nil
}

// reclaim takes back a block, if there is one, that nothing is using any more.
func (r *recycler) reclaim(l **lease) {
	if *l != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.put(*l)
		*l = nil
	}
}

func (r *recycler) put(l *lease) {
	spare := r.spare[l.class]
	if spare == nil {
		spare = new([]*lease)
		r.spare[l.class] = spare
	}
	*spare = append(*spare, l)
}

// shed frees the spare blocks, once the devices have done with them.
func (r *recycler) shed() {
	r.mu.Lock()
	spare := r.spare
	r.spare = map[class]*[]*lease{}
	r.mu.Unlock()
	for _, leases := range spare {
		for _, l := range *leases {
			for _, s := range l.pending {
				_ = s.event.Await() // The run meets a failure where it awaits the stream.
			}
			l.dropStamps()
			l.Free()
		}
	}
}
