package executor

import (
	"slices"
	"unsafe"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/plan"
)

// maxRecordings bounds those of one segment of a frame.
const maxRecordings = 16

// recording is what a frame knows of a region, for one layout and one set of addresses.
type recording struct {
	layout    *plan.Layout
	addresses []uintptr // of the arena, and of the inputs and outputs that lie on the device
	queued    int       // how often its steps were, to their end
	replay    device.Replay
}

func (r *recording) close() {
	if r.replay != nil {
		r.replay.Close()
	}
}

// queueRegion queues a segment's region, as one launch if it can. A region is captured when it comes
// the second time, so shapes that never return cost nothing.
func (f *frame) queueRegion(index int) error {
	segment := &f.Segments[index]
	if f.run.tracer != nil {
		return f.queueSteps(segment)
	}
	r := f.recording(index)
	if r.queued == 1 && r.replay == nil {
		r.replay, _ = f.capture(segment) // If that fails, as for want of memory, the steps still serve.
	}
	if r.replay == nil {
		err := f.queueSteps(segment)
		if err == nil {
			r.queued++
		}
		return err
	}
	for _, step := range segment.Steps[segment.Region.First:segment.Region.End] {
		if step.Action == plan.Alias {
			f.alias(step.Node)
		}
	}
	return r.replay.Launch()
}

func (f *frame) queueSteps(segment *plan.Segment) error {
	for i := segment.Region.First; i < segment.Region.End; i++ {
		if _, err := f.do(&segment.Steps[i], 0); err != nil {
			return blame(&segment.Steps[i], err)
		}
	}
	return nil
}

// recording returns the one for a segment as the frame now stands, which may be new.
func (f *frame) recording(index int) *recording {
	place := f.Lanes[f.Segments[index].Lane]
	addresses := append(make([]uintptr, 0, 64), uintptr(unsafe.Pointer(unsafe.SliceData(f.arenas[place].bytes))))
	for _, slot := range f.borrowed {
		if s := &f.Slots[slot]; s.Place == place && s.Buffer == slot && f.Timing(slot) != plan.Late {
			addresses = append(addresses, uintptr(unsafe.Pointer(unsafe.SliceData(f.slots[slot].Data))))
		}
	}
	kept := f.recordings[index] // the last used first
	i := slices.IndexFunc(kept, func(r *recording) bool { return r.layout == f.layout && slices.Equal(r.addresses, addresses) })
	if i < 0 {
		if len(kept) == maxRecordings {
			kept[len(kept)-1].close()
			kept = kept[:len(kept)-1]
		}
		i, kept = len(kept), append(kept, &recording{layout: f.layout, addresses: slices.Clone(addresses)})
	}
	r := kept[i]
	copy(kept[1:], kept[:i])
	kept[0], f.recordings[index] = r, kept
	return r
}

func (f *frame) capture(segment *plan.Segment) (device.Replay, error) {
	var streams []device.Stream
	for _, lane := range segment.Region.Lanes {
		streams = append(streams, f.streams[lane])
	}
	return f.device(segment.Lane).(device.Replayer).Capture(streams, func() error { return f.queueSteps(segment) })
}
