package executor

import (
	"context"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/plan"
)

// runSegments runs each segment once its count of waits has reached zero.
func (f *frame) runSegments(ctx context.Context) error {
	f.ready.reset()
	f.run = kernel.Run{Pool: f.pool, Context: ctx}
	for index := range f.plan.Segments {
		if f.waits[index] = f.plan.Segments[index].Waits; f.waits[index] == 0 {
			f.ready.push(index)
		}
	}
	for index, ok := f.ready.pop(); ok; index, ok = f.ready.pop() {
		segment := &f.plan.Segments[index]
		for i := range segment.Steps {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := f.do(&segment.Steps[i]); err != nil {
				return segment.Steps[i].Node.Origin.Blame(err)
			}
		}
		for _, next := range segment.Triggers {
			if f.waits[next]--; f.waits[next] == 0 {
				f.ready.push(next)
			}
		}
	}
	return nil
}

func (f *frame) do(step *plan.Step) error {
	switch n := step.Node; step.Action {
	case plan.Launch:
		state := &f.nodes[n.Index]
		if err := reserve(&f.scratch, kernel.ScratchSize(state.work, f.pool.Size())); err != nil {
			return err
		}
		if state.work.Launch != nil {
			state.context.Run, state.context.Work, state.context.Memory = &f.run, state.work, f.scratch.Bytes
			return state.work.Launch(&state.context)
		}
	case plan.Alias:
		f.slots[n.Outputs[0]].Data = f.slots[n.Inputs[0]].Data
	case plan.Prepare:
		return f.prepare(n)
	case plan.Release:
		f.late.release(step.Slot)
	}
	return nil
}

// prepare sizes a late node, unless what decides its shapes is as it was, and allocates its outputs.
func (f *frame) prepare(n *plan.Node) (err error) {
	state := &f.nodes[n.Index]
	state.shapes.next = plan.Signature(state.shapes.next[:0], state.context.Inputs)
	for _, i := range n.ShapeInputs {
		if input := state.context.Input(i); input != nil {
			state.shapes.next = append(state.shapes.next, input.Data...)
		}
	}
	if state.shapes.changed() {
		work, err := n.Prepare(state.context.Inputs)
		if err != nil {
			return err
		}
		state.work = &work
		state.shapes.renew()
	}
	for i, slot := range n.Outputs {
		f.slots[slot].Shape = state.work.Outputs[i]
		switch s := &f.plan.Slots[slot]; {
		case n.View:
		case s.Home == plan.InOutput:
			err = f.allocOutput(s.Output)
		default:
			f.slots[slot].Data, err = f.late.take(slot, f.slots[slot].Size())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
