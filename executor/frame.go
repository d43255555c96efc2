package executor

import (
	"bytes"
	"slices"
	"time"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
)

// frame is the state of one call of a function.
type frame struct {
	run    *run
	source *plan.Function
	// Function is what the layout says to run: the source, unless memory is short.
	*plan.Function
	layout *plan.Layout
	shapes memo // of the inputs that the layout is for

	slots    []tensor.Tensor
	borrowed []int    // the slots that show the caller's memory
	leases   []*lease // by slot, for buffers of the pool
	nodes    []nodeState
	arenas   []arena         // by place
	housed   bool            // the arenas are large enough for the layout
	bound    bool            // the slots point into them
	streams  []device.Stream // by lane
	events   []device.Event

	recordings [][]*recording // by segment

	alloc   kernel.Allocator // of its outputs
	depth   int              // of calls
	started time.Time        // if the run is traced

	// The scheduler's.
	segments []progress
	left     int // segments
	caller   task
	base     time.Duration // the caller's rank
}

type progress struct {
	waits int
	step  int
	since time.Time // when it started, if the run is timing its segments
}

type nodeState struct {
	kernel.Context
	shapes  memo   // for which a late node was prepared
	scratch *lease // of a late node
	body    *frame // that it is waiting for
	loop    *loop
}

// memo remembers the signature for which something was last computed.
type memo struct {
	valid      bool
	last, next []byte
}

// changed reports whether next is another signature than the last. If so the memo is void until
// it is renewed, so that a computation that fails is tried again.
func (m *memo) changed() bool {
	m.valid = m.valid && bytes.Equal(m.last, m.next)
	return !m.valid
}

func (m *memo) renew() { m.valid, m.last, m.next = true, m.next, m.last }

// layOut gives the slots their shapes, unless they have them.
func (f *frame) layOut(inputs []*tensor.Tensor) (err error) {
	if f.shapes.next = plan.Signature(f.shapes.next[:0], inputs); !f.shapes.changed() {
		return nil
	}
	if f.layout, err = f.source.Layout(f.shapes.next, inputs); err != nil {
		return err
	}
	if f.Function != f.layout.Function {
		if err := f.furnish(f.layout.Function); err != nil {
			f.free()
			return err
		}
	}
	copy(f.slots, f.layout.Tensors)
	f.housed, f.bound = false, false
	f.shapes.renew()
	return nil
}

// furnish makes all that a frame needs for a function, whatever the shapes.
func (f *frame) furnish(function *plan.Function) (err error) {
	f.free()
	f.Function, f.borrowed = function, nil
	f.slots, f.leases = make([]tensor.Tensor, len(f.Slots)), make([]*lease, len(f.Slots))
	f.nodes, f.segments = make([]nodeState, len(f.Nodes)), make([]progress, len(f.Segments))
	f.arenas, f.streams = make([]arena, len(f.run.Heaps)), make([]device.Stream, len(f.Lanes))
	f.recordings = make([][]*recording, len(f.Segments))
	for lane := range f.Lanes {
		if d := f.device(lane); d != nil {
			if f.streams[lane], err = d.NewStream(); err != nil {
				return err
			}
		}
	}
	for _, lane := range f.Events {
		event, err := f.device(lane).NewEvent(false)
		if err != nil {
			return err
		}
		f.events = append(f.events, event)
	}
	for i, n := range f.Nodes {
		if n.Timing == plan.Early {
			continue
		}
		c := &f.nodes[i].Context
		c.Inputs, c.Outputs, c.Stream, c.Run = plan.Pick(f.slots, n.Inputs), plan.Pick(f.slots, n.Outputs), f.streams[n.Lane], &f.run.shared
		if n.Timing == plan.Late {
			c.Allocator = func(i int, t tensor.Type, shape tensor.Shape, size int) ([]byte, error) {
				return f.allocate(n, i, t, shape, size)
			}
		}
	}
	for slot := range f.Slots {
		if home := f.Slots[f.Slots[slot].Buffer].Home; home == plan.InCaller || home == plan.InOutput {
			f.borrowed = append(f.borrowed, slot)
		}
	}
	return nil
}

func (f *frame) device(lane int) device.Device { return f.run.plan.Devices[f.Lanes[lane]] }

// begin takes the inputs that the frame is laid out for, and allocates the outputs that are planned.
func (f *frame) begin(inputs []*tensor.Tensor) (err error) {
	for i, slot := range f.Inputs {
		f.slots[slot].Data = inputs[i].Data
	}
	for i, slot := range f.Outputs {
		if output := &f.slots[slot]; f.Timing(slot) != plan.Late {
			if f.slots[f.Slots[slot].Buffer].Data, err = f.alloc(i, output.Type, output.Shape, output.Size()); err != nil {
				return err
			}
		}
	}
	return nil
}

// follow holds back the frame's streams until an event, which is of their device, is done.
func (f *frame) follow(event device.Event) (err error) {
	for _, stream := range f.streams {
		if stream != nil && err == nil {
			stream.Device().Enter()
			err = stream.Wait(event)
			stream.Device().Leave()
		}
	}
	return err
}

// forget drops the caller's memory, which an idle frame must not keep alive.
func (f *frame) forget() {
	for _, slot := range f.borrowed {
		f.slots[slot].Data = nil
	}
}

// drain waits for the devices. Their failures came after the one that is being reported, if any.
func (f *frame) drain() {
	for _, stream := range f.streams {
		if stream != nil {
			_ = stream.Sync()
		}
	}
}

// free gives back what is not on Go's heap, and leaves a frame that is yet to be laid out.
func (f *frame) free() {
	f.drain() // They are at rest, unless the plan is wrong. Then a kernel would poison the device.
	f.vacate()
	for place := range f.arenas {
		f.arenas[place].own.Free()
	}
	for _, r := range slices.Concat(f.recordings...) {
		r.close()
	}
	for _, event := range f.events {
		event.Close()
	}
	for _, stream := range f.streams {
		if stream != nil {
			stream.Close()
		}
	}
	f.Function, f.streams, f.events, f.recordings, f.shapes.valid = nil, nil, nil, nil, false
}
