package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
)

// State carries values from one run to the next, on the device that computes them: all the model's
// variables, and the outputs that the caller pairs with inputs. It serves all the sessions of a model,
// one run at a time, and changes only when a run succeeds.
type State struct {
	model     *loaded
	pairs     []pair
	variables map[string]*cell
	bindings  sync.Map // from an *entry to its *binding

	mu     sync.Mutex // held by its run, for the cells
	closed bool
}

// pair is an output and the input that it becomes, by the caller's names.
type pair struct {
	output, input string
	cell
}

// cell is a carried value, and the two buffers that it takes in turn.
type cell struct {
	valid             bool // a run has written current
	current, upcoming buffer
}

// NewState returns a state of the model's variables, in which each of the outputs is also fed back to
// the input at its position. A pair holds in every entry that has its output.
func (s *Session) NewState(outputs, inputs []string) (*State, error) {
	st := &State{model: s.loaded, variables: map[string]*cell{}}
	err := s.use(func() error {
		for _, v := range s.Variables() {
			st.variables[v.Name] = &cell{}
		}
		if len(outputs) != len(inputs) {
			return fmt.Errorf("a state needs pairs of an output and an input, but got %s and %s", count(len(outputs), "output"), count(len(inputs), "input"))
		}
		if len(inputs) == 0 && len(st.variables) == 0 {
			return errors.New("a state needs pairs of an output and an input, since the model has no variables")
		}
		if _, err := s.ports.resolve(outputs); err != nil {
			return err
		}
		for i := range inputs {
			st.pairs = append(st.pairs, pair{output: outputs[i], input: inputs[i]})
		}
		_, err := st.bindingOf(s)
		return err
	})
	if err != nil {
		return nil, withCode(err, InvalidArgument)
	}
	return st, nil
}

// hold takes the state for a run or a reset, unless another has it.
func (st *State) hold() error {
	if !st.mu.TryLock() {
		return Errorf(InvalidArgument, "the state is in use by another run")
	}
	if st.closed {
		st.mu.Unlock()
		return Errorf(InvalidArgument, "the state is closed")
	}
	return nil
}

// Reset makes the next run a first one.
func (st *State) Reset() error {
	if err := st.hold(); err != nil {
		return err
	}
	defer st.mu.Unlock()
	st.free()
	return nil
}

// Close waits for the state's run, and frees its memory. The session may have been closed before.
func (st *State) Close() {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.closed = true
	st.free()
}

func (st *State) free() {
	for i := range st.pairs {
		st.pairs[i].free()
	}
	for _, c := range st.variables {
		c.free()
	}
}

func (c *cell) free() {
	c.valid = false
	c.current.block.Free()
	c.upcoming.block.Free()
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
	inputs, err := s.ports.placeInputs(r, &b.signature)
	if err != nil {
		return nil, withCode(err, InvalidArgument)
	}
	staged := make([]buffer, len(b.feeds)) // each carried input, which is given a block only if it needs one
	defer func() {
		for i := range staged {
			staged[i].block.Free()
		}
	}()
	for i := range b.feeds {
		if err := s.stage(&b.feeds[i], &staged[i], inputs); err != nil {
			return nil, err
		}
	}
	c, err := s.newCall(r, &b.signature, inputs)
	if err != nil {
		return nil, err
	}

	requested, alloc := len(c.outputs), c.alloc
	c.outputs, c.carried = slices.Concat(c.outputs, b.written), make([]plan.Carry, len(b.written))
	for i := range c.carried {
		c.carried[i] = plan.Carry{Output: requested + i, Input: slices.Index(c.variant.inputs, b.feeds[i].input)}
	}
	e, err := s.executorFor(&c.variant)
	if err != nil {
		return nil, err
	}
	main := e.Plan().Main()
	for i, f := range b.feeds {
		if err := s.move(&staged[i], main.Slots[main.Inputs[slices.Index(c.variant.inputs, f.input)]].Place); err != nil {
			return nil, err
		}
	}
	c.alloc = func(i int, t tensor.Type, shape tensor.Shape, size int) ([]byte, error) {
		if i < requested {
			return alloc(i, t, shape, size)
		}
		f, result := &b.feeds[i-requested], tensor.Tensor{Type: t, Shape: shape}
		if err := checkForm(&s.ports.inputs[f.input], &result); err != nil {
			return nil, fmt.Errorf("%s: %w", f.refusal, err)
		}
		err := s.reserve(&f.upcoming, result, size, main.Slots[main.Outputs[i]].Place)
		return f.upcoming.Data, err
	}
	outputs, err := s.execute(ctx, e, &c)
	if err != nil {
		return nil, err
	}
	for _, f := range b.feeds[:len(b.written)] {
		f.valid, f.current, f.upcoming = true, f.upcoming, f.current
	}
	return outputs[:requested], nil
}

// stage puts the value of a carried input among the inputs: the one that the run was given, or the
// carried one, or else the first.
func (s *Session) stage(f *feed, b *buffer, inputs []*tensor.Tensor) (err error) {
	switch port := &s.ports.inputs[f.input]; {
	case inputs[f.input] != nil:
		b.Tensor = *inputs[f.input]
	case f.valid:
		// Another entry may have written it, and declare it otherwise.
		if err := checkForm(port, &f.current.Tensor); err != nil {
			return fmt.Errorf("the state's value of %q: %w", port.Name, err)
		}
		b.Tensor, b.place = f.current.Tensor, f.current.place
	case f.initial != nil:
		b.Tensor = *f.initial
	default:
		err = s.zeros(b, port, inputs)
	}
	inputs[f.input] = &b.Tensor
	return err
}
