package executor

import (
	"bytes"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/workers"
)

// frame is the state of one run.
type frame struct {
	plan *plan.Plan
	pool *workers.Pool

	slots    []tensor.Tensor
	nodes    []nodeState
	borrowed []int // the slots that show the caller's memory
	waits    []int // by segment
	ready    readyQueue

	shapes  memo // of the inputs that the slots are laid out for
	arena   device.Block
	scratch device.Block
	late    recycler
	alloc   Alloc
	run     kernel.Run
}

type nodeState struct {
	context kernel.Context
	work    *kernel.Work
	shapes  memo // for which a late node was prepared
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

func newFrame(p *plan.Plan, pool *workers.Pool) *frame {
	f := &frame{
		plan: p, pool: pool,
		slots: make([]tensor.Tensor, len(p.Slots)),
		nodes: make([]nodeState, len(p.Nodes)),
		waits: make([]int, len(p.Segments)),
		ready: newReadyQueue(len(p.Segments)),
	}
	for i, n := range p.Nodes {
		f.nodes[i].context = kernel.Context{Inputs: plan.Pick(f.slots, n.Inputs), Outputs: plan.Pick(f.slots, n.Outputs)}
	}
	for slot := range p.Slots {
		if home := p.Slots[p.Slots[slot].Buffer].Home; home == plan.InCaller || home == plan.InOutput {
			f.borrowed = append(f.borrowed, slot)
		}
	}
	return f
}

// begin lays the frame out for the inputs, and allocates the outputs whose shapes that tells.
func (f *frame) begin(inputs []*tensor.Tensor, alloc Alloc) error {
	f.alloc = alloc
	if f.shapes.next = plan.Signature(f.shapes.next[:0], inputs); f.shapes.changed() {
		layout, err := f.plan.Layout(f.shapes.next, inputs)
		if err != nil {
			return err
		}
		if err := f.adopt(layout); err != nil {
			return err
		}
		f.shapes.renew()
	}
	for i, slot := range f.plan.Inputs {
		f.slots[slot].Data = inputs[i].Data
	}
	for i, slot := range f.plan.Outputs {
		if f.plan.Timing(slot) != plan.Late {
			if err := f.allocOutput(i); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *frame) adopt(layout *plan.Layout) error {
	if err := reserve(&f.arena, layout.Arena); err != nil {
		return err
	}
	copy(f.slots, layout.Tensors)
	for slot := range f.slots {
		if s := &f.plan.Slots[slot]; s.Buffer == slot && s.Home == plan.InArena {
			size := f.slots[slot].Size()
			f.slots[slot].Data = f.arena.Bytes[layout.Offsets[slot]:][:size:size]
		}
	}
	for i, n := range f.plan.Nodes {
		if n.Timing == plan.Planned {
			f.nodes[i].work = &layout.Works[i]
		}
	}
	return nil
}

func (f *frame) allocOutput(i int) (err error) {
	slot := f.plan.Outputs[i]
	output := &f.slots[slot]
	f.slots[f.plan.Slots[slot].Buffer].Data, err = f.alloc(i, output.Type, output.Shape, output.Size())
	return err
}

// end lets go of all that belongs to the run, however that ended.
func (f *frame) end() {
	for _, slot := range f.borrowed {
		f.slots[slot].Data = nil
	}
	f.late.releaseAll()
	f.alloc = nil
}

func (f *frame) free() {
	f.arena.Free()
	f.scratch.Free()
	f.late.free()
}

// reserve makes a block at least as large as size, and does not keep its content. A block that has
// grown once grows with room to spare, since a text generator needs a little more at every step.
func reserve(block *device.Block, size int) (err error) {
	if size <= len(block.Bytes) {
		return nil
	}
	size = max(size, len(block.Bytes)+len(block.Bytes)/4)
	block.Free()
	*block, err = device.Alloc(size)
	return err
}
