package executor

import (
	"unsafe"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/plan"
)

// arena is a frame's planned memory at one place. The main frame keeps its own, of just the planned
// size. A body leases one while it runs, so bodies that run one after another use the same memory.
type arena struct {
	bytes  []byte
	own    device.Block
	leased *lease
}

// house gives a frame arenas for its layout, and points the slots into them.
func (f *frame) house() error {
	if f.housed {
		return nil
	}
	for place, size := range f.layout.Arenas {
		a := &f.arenas[place]
		bytes, err := f.resize(a, place, size)
		if err != nil {
			f.bound = false
			return err
		}
		f.bound, a.bytes = f.bound && unsafe.SliceData(bytes) == unsafe.SliceData(a.bytes), bytes
	}
	if !f.bound {
		f.bind()
	}
	f.housed, f.bound = true, true
	return nil
}

func (f *frame) resize(a *arena, place, size int) (_ []byte, err error) {
	switch {
	case f == f.run.main:
		err = f.run.reserve(place, &a.own, size)
		return a.own.Bytes, err
	case size == 0:
		return nil, nil
	case a.leased == nil || len(a.leased.Bytes) < size:
		f.run.pool.reclaim(&a.leased)
		if a.leased, err = f.run.take(place, size, nil, 1); err != nil {
			return nil, err
		}
	}
	return a.leased.Bytes, nil
}

func (f *frame) bind() {
	for slot := range f.slots {
		if s := &f.Slots[slot]; s.Buffer == slot && s.Home == plan.InArena {
			size := f.slots[slot].Size()
			f.slots[slot].Data = f.arenas[s.Place].bytes[f.layout.Offsets[slot]:][:size:size]
		}
	}
	for i, n := range f.Nodes {
		if state := &f.nodes[i]; n.Timing == plan.Planned {
			state.Work = f.layout.Works[i]
			state.Memory = f.arenas[n.Place].bytes[f.layout.Scratch[i]:][:f.ScratchSize(state.Work)]
		}
	}
}

// vacate gives a body's arenas back. Its streams are at rest.
func (f *frame) vacate() {
	for place := range f.arenas {
		f.run.pool.reclaim(&f.arenas[place].leased)
	}
	f.housed = false
}
