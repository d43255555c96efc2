package executor

import (
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
)

// prepare sizes a late node, unless what decides its shapes is as it was, and allocates its memory.
// On a stream it runs ahead of the device.
func (f *frame) prepare(n *plan.Node) (err error) {
	state := &f.nodes[n.Index]
	state.shapes.next = plan.Signature(state.shapes.next[:0], state.Inputs)
	for _, i := range n.ShapeInputs {
		if input := state.Input(i); input != nil {
			state.shapes.next = append(state.shapes.next, input.Data...)
		}
	}
	if state.shapes.changed() {
		work, err := n.Prepare(state.Inputs)
		if err != nil {
			return err
		}
		state.Work = &work
		state.shapes.renew()
	}
	for i, shape := range state.Work.Outputs {
		output := state.Outputs[i]
		if output.Shape = shape; state.Work.Types != nil {
			output.Type = state.Work.Types[i]
		}
		if !n.View {
			if _, err := f.allocate(n, i, output.Type, shape, output.Size()); err != nil {
				return err
			}
		}
	}
	if size := f.ScratchSize(state.Work); size > 0 {
		if state.scratch, err = f.run.take(n.Place, size, state.Stream, 1); err != nil {
			return err
		}
		state.Memory = state.scratch.Bytes
	}
	return nil
}

// allocate gives the i-th output of a late node its memory, from the pool or from the caller.
func (f *frame) allocate(n *plan.Node, i int, t tensor.Type, shape tensor.Shape, size int) (data []byte, err error) {
	slot := n.Outputs[i]
	if s := &f.Slots[slot]; s.Home == plan.InOutput {
		data, err = f.alloc(s.Output, t, shape, size)
	} else if f.leases[slot], err = f.run.take(s.Place, size, f.streams[n.Lane], len(s.LastUses)); err == nil {
		data = f.leases[slot].Bytes[:size:size]
	}
	f.slots[slot] = tensor.Tensor{Type: t, Shape: shape, Data: data}
	return data, err
}

func (f *frame) release(slot, lane int) error {
	last, err := f.run.pool.release(f.leases[slot], f.streams[lane])
	if last {
		f.leases[slot] = nil
	}
	return err
}

// releaseAll gives back what a run that stopped midway still holds. The devices have drained.
func (f *frame) releaseAll() {
	for slot := range f.leases {
		f.run.pool.reclaim(&f.leases[slot])
	}
	for i := range f.nodes {
		state := &f.nodes[i]
		f.run.pool.reclaim(&state.scratch)
		if state.body = nil; state.loop != nil {
			state.loop.release()
		}
	}
}
