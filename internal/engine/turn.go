package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
)

// turn is the run that holds a state. A streaming model may take only microseconds, so one turn leaves
// the room of its lists to the next.
type turn struct {
	session *Session
	*binding
	main      *plan.Function
	requested int              // outputs, which come before the written ones
	callers   kernel.Allocator // of those

	staged  []buffer // each carried input, which is given a block only if it needs one
	inputs  []*tensor.Tensor
	outputs []string
	carried []plan.Carry
	results []tensor.Tensor
	alloc   kernel.Allocator // allocate, bound once
}

func (st *State) run(ctx context.Context, s *Session, r *Request) ([]tensor.Tensor, error) {
	b, err := st.bindingOf(s)
	if err != nil {
		return nil, err
	}
	if err := st.hold(); err != nil {
		return nil, err
	}
	defer st.mu.Unlock()
	t := &st.turn
	t.begin(s, b)
	defer t.end()
	return t.run(ctx, r)
}

func (t *turn) begin(s *Session, b *binding) {
	t.session, t.binding, t.staged = s, b, slices.Grow(t.staged[:0], len(b.feeds))[:len(b.feeds)]
	if t.alloc == nil {
		t.alloc = t.allocate
	}
}

// end lets go of all that is the caller's.
func (t *turn) end() {
	for i := range t.staged {
		t.staged[i].block.Free()
	}
	clear(t.staged)
	clear(t.inputs[:cap(t.inputs)])
	clear(t.results)
	t.session, t.main, t.callers = nil, nil, nil
}

func (t *turn) run(ctx context.Context, r *Request) ([]tensor.Tensor, error) {
	s := t.session
	inputs, err := s.ports.placeInputs(r, &t.signature, t.inputs[:0])
	if err != nil {
		return nil, withCode(err, InvalidArgument)
	}
	t.inputs = inputs
	for i := range t.feeds {
		if err := s.stage(&t.feeds[i], &t.staged[i], r, inputs); err != nil {
			return nil, err
		}
	}
	c, err := s.newCall(r, &t.signature, inputs)
	if err != nil {
		return nil, err
	}

	t.requested, t.callers = len(c.outputs), c.alloc
	t.outputs, t.carried = append(append(t.outputs[:0], c.outputs...), t.written...), t.carried[:0]
	for i := range t.written {
		t.carried = append(t.carried, plan.Carry{Output: t.requested + i, Input: c.position(t.feeds[i].input)})
	}
	c.outputs, c.ends.Carried, c.alloc = t.outputs, t.carried, t.alloc
	e, err := s.executorFor(&c.variant)
	if err != nil {
		return nil, err
	}
	t.main = e.Plan().Main()
	for i := range t.feeds {
		if err := s.move(&t.staged[i], t.main.Slots[t.main.Inputs[c.position(t.feeds[i].input)]].Place); err != nil {
			return nil, err
		}
	}
	t.results = slices.Grow(t.results[:0], len(c.outputs))[:len(c.outputs)]
	c.results = t.results[:0]
	if _, err := s.execute(ctx, e, &c); err != nil {
		return nil, err
	}
	for i := range t.written {
		cell := t.feeds[i].cell
		cell.valid, cell.current = true, 1-cell.current
	}
	return slices.Clone(t.results[:t.requested]), nil
}

// position returns where an input of the model is among those that are fed. Most often they all are.
func (v *variant) position(input int) int {
	if input < len(v.inputs) && v.inputs[input] == input {
		return input
	}
	position, _ := slices.BinarySearch(v.inputs, input)
	return position
}

func (t *turn) allocate(i int, element tensor.Type, shape tensor.Shape, size int) ([]byte, error) {
	if i < t.requested {
		return t.callers(i, element, shape, size)
	}
	f, place := &t.feeds[i-t.requested], t.main.Slots[t.main.Outputs[i]].Place
	port, next := &t.session.ports.inputs[f.input], f.upcoming()
	if next.suits == port && next.Type == element && slices.Equal(next.Shape, shape) && len(next.Data) == size && next.place == place {
		return next.Data, nil
	}
	result := tensor.Tensor{Type: element, Shape: shape}
	if err := checkForm(port, &result); err != nil {
		return nil, fmt.Errorf("%s: %w", f.refusal, err)
	}
	next.suits = nil
	if err := t.session.reserve(&next.buffer, result, size, place); err != nil {
		return nil, err
	}
	next.suits = port
	return next.Data, nil
}

// stage puts the value of a carried input among the inputs: the one that the run was given, or the
// carried one, or else the first.
func (s *Session) stage(f *feed, b *buffer, r *Request, inputs []*tensor.Tensor) (err error) {
	switch port := &s.ports.inputs[f.input]; {
	case inputs[f.input] != nil:
		if b.Tensor = *inputs[f.input]; r.isResident(inputs[f.input]) {
			b.place, err = s.devicePlace(), r.Resident.Ready.Await() // It may have to be moved before the run.
		}
	case f.valid:
		current := &f.buffers[f.current]
		if current.suits != port { // Another entry wrote it, and may declare it otherwise.
			if err := checkForm(port, &current.Tensor); err != nil {
				return fmt.Errorf("the state's value of %q: %w", port.Name, err)
			}
		}
		b.Tensor, b.place = current.Tensor, current.place
	case f.initial != nil:
		b.Tensor = *f.initial
	default:
		err = s.zeros(b, port, inputs)
	}
	inputs[f.input] = &b.Tensor
	return err
}
