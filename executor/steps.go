package executor

import (
	"time"

	"github.com/plait-runtime/plait/core/plan"
)

// advance runs the steps of a segment, from where it last parked, until it ends or must park.
func (f *frame) advance(index, worker int) (o outcome) {
	defer func() {
		if value := recover(); value != nil {
			o = outcome{err: panicked{value}}
		}
	}()
	segment, at := &f.Segments[index], &f.segments[index]
	if f.run.trial.times != nil && f == f.run.main {
		if at.since.IsZero() {
			at.since = time.Now()
		}
		defer func() { f.run.trial.times[index] = time.Since(at.since) }()
	}

	for ; at.step < len(segment.Steps) && segment.Steps[at.step].Action == plan.Await; at.step++ {
		event := f.events[segment.Steps[at.step].Event]
		if f.run.parallel && !event.Done() {
			return outcome{event: event}
		}
		if err := event.Await(); err != nil {
			return outcome{err: err}
		}
	}
	if d := f.device(segment.Lane); d != nil {
		d.Enter()
		defer d.Leave()
	}
	ctx := f.run.shared.Context
	for ; at.step < len(segment.Steps); at.step++ {
		if err := ctx.Err(); err != nil {
			return outcome{err: err}
		}
		if region := segment.Region; region != nil && at.step == region.First {
			if err := f.queueRegion(index); err != nil {
				return outcome{err: err}
			}
			at.step = region.End - 1
			continue
		}
		step := &segment.Steps[at.step]
		if body, err := f.do(step, worker); err != nil || body != nil {
			return outcome{err: blame(step, err), body: body}
		}
	}
	return outcome{}
}

func blame(step *plan.Step, err error) error {
	if err == nil || step.Node == nil {
		return err
	}
	return step.Node.Origin.Blame(err)
}

// do runs one step. If it returns a body, the step is run again once that has ended.
func (f *frame) do(step *plan.Step, worker int) (body *frame, err error) {
	switch n, lane := step.Node, step.Lane; step.Action {
	case plan.Launch, plan.Copy:
		return nil, f.launch(n, worker)
	case plan.Alias:
		f.alias(n)
	case plan.Prepare:
		return nil, f.prepare(n)
	case plan.Release:
		return nil, f.release(step.Slot, lane)
	case plan.Record:
		return nil, f.streams[lane].Record(f.events[step.Event])
	case plan.Wait:
		return nil, f.streams[lane].Wait(f.events[step.Event])
	case plan.If, plan.Call:
		return f.call(n)
	case plan.Loop:
		return f.iterate(n)
	}
	return nil, nil
}

func (f *frame) alias(n *plan.Node) { f.slots[n.Outputs[0]].Data = f.slots[n.Inputs[0]].Data }

func (f *frame) launch(n *plan.Node, worker int) (err error) {
	state := &f.nodes[n.Index]
	switch {
	case state.Work.Launch == nil:
	case f.run.tracer != nil:
		err = f.run.tracer.launch(n, &state.Context, f.device(n.Lane), worker)
	default:
		err = state.Work.Launch(&state.Context)
	}
	if err == nil && state.scratch != nil {
		var last bool
		if last, err = f.run.pool.release(state.scratch, state.Stream); last {
			state.scratch = nil
		}
	}
	return err
}
