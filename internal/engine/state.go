package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
)

// State carries outputs of one run to inputs of the next, on the device that computes them.
// It serves one run at a time, and changes only when one succeeds.
type State struct {
	session *Session
	signature

	mu     sync.Mutex // held by its run
	closed bool
	pairs  []pair
}

// pair is an output, the input that it becomes, and the two buffers that they take in turn.
type pair struct {
	output   string
	input    int
	initial  *tensor.Tensor // the input's default, if it has one
	valid    bool           // a run has written current
	current  buffer
	upcoming buffer
}

// NewState returns a state in which each of the outputs is fed back to the input at its position.
func (s *Session) NewState(outputs, inputs []string) (*State, error) {
	st := &State{session: s}
	err := s.use(func() error {
		if len(outputs) != len(inputs) || len(inputs) == 0 {
			return fmt.Errorf("a state needs pairs of an output and an input, but got %s and %s", count(len(outputs), "output"), count(len(inputs), "input"))
		}
		for i := range inputs {
			if err := st.addPair(outputs[i], inputs[i]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, withCode(err, InvalidArgument)
	}
	for i, port := range s.Inputs() {
		if !slices.Contains(inputs, port.Name) {
			st.required, st.requiredPorts = append(st.required, s.ports.required[i]), append(st.requiredPorts, port)
		}
	}
	for _, port := range s.Outputs() {
		if !slices.Contains(outputs, port.Name) {
			st.outputs, st.outputNames = append(st.outputs, port), append(st.outputNames, port.Name)
		}
	}
	return st, nil
}

func (st *State) addPair(output, input string) (err error) {
	s := st.session
	position, ok := s.ports.inputsByName[input]
	if !ok {
		return fmt.Errorf("unknown input %q: the model has %s", input, names(s.Inputs()))
	}
	if slices.ContainsFunc(st.pairs, func(p pair) bool { return p.input == position }) {
		return fmt.Errorf("input %q is paired twice", input)
	}
	if err := s.ports.checkValue(output); err != nil {
		return err
	}
	port := s.ports.inputs[position]
	if i := slices.Index(s.ports.outputNames, output); i >= 0 && cmp.Or(s.Outputs()[i].Type, port.Type) != port.Type {
		return fmt.Errorf("output %q is %v, but input %q is %v", output, s.Outputs()[i].Type, input, port.Type)
	}
	p := pair{output: output, input: position}
	if initial := s.model.Main.Constants[input]; initial != nil {
		if err := cmp.Or(checkKind(port), checkForm(&port, initial), s.source.checkUnchanged()); err != nil {
			return fmt.Errorf("input %q: %w", input, err)
		}
		p.initial, err = s.planning.Store.Keep(initial, nil)
	}
	st.pairs = append(st.pairs, p)
	return err
}

// Inputs describes the inputs that a run with this state must be given.
func (st *State) Inputs() []graph.Port { return st.requiredPorts }

// Outputs describes the outputs that a run with this state gives, unless it names others.
func (st *State) Outputs() []graph.Port { return st.outputs }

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
		p := &st.pairs[i]
		p.valid = false
		p.current.block.Free()
		p.upcoming.block.Free()
	}
}

func (st *State) run(ctx context.Context, s *Session, r *Request) ([]tensor.Tensor, error) {
	if st.session != s {
		return nil, Errorf(InvalidArgument, "the state belongs to another session")
	}
	if err := st.hold(); err != nil {
		return nil, err
	}
	defer st.mu.Unlock()
	inputs, err := s.ports.placeInputs(r, &st.signature)
	if err != nil {
		return nil, withCode(err, InvalidArgument)
	}
	staged := make([]buffer, len(st.pairs)) // each paired input, which is given a block only if it needs one
	defer func() {
		for i := range staged {
			staged[i].block.Free()
		}
	}()
	for i := range st.pairs {
		if err := st.stage(&st.pairs[i], &staged[i], inputs); err != nil {
			return nil, err
		}
	}
	c, err := s.newCall(r, &st.signature, inputs)
	if err != nil {
		return nil, err
	}

	requested, alloc := len(c.outputs), c.alloc
	c.outputs = slices.Clip(c.outputs)
	for _, p := range st.pairs {
		c.carried = append(c.carried, plan.Carry{Output: len(c.outputs), Input: slices.Index(c.variant.inputs, p.input)})
		c.outputs = append(c.outputs, p.output)
	}
	e, err := s.executorFor(&c.variant)
	if err != nil {
		return nil, err
	}
	main := e.Plan().Main()
	for i, carry := range c.carried {
		if err := s.move(&staged[i], main.Slots[main.Inputs[carry.Input]].Place); err != nil {
			return nil, err
		}
	}
	c.alloc = func(i int, t tensor.Type, shape tensor.Shape, size int) ([]byte, error) {
		if i < requested {
			return alloc(i, t, shape, size)
		}
		p := &st.pairs[i-requested]
		port, result := &s.ports.inputs[p.input], tensor.Tensor{Type: t, Shape: shape}
		if err := checkForm(port, &result); err != nil {
			return nil, fmt.Errorf("output %q cannot become input %q: %w", p.output, port.Name, err)
		}
		err := s.reserve(&p.upcoming, result, size, main.Slots[main.Outputs[i]].Place)
		return p.upcoming.Data, err
	}
	outputs, err := s.execute(ctx, e, &c)
	if err != nil {
		return nil, err
	}
	for i := range st.pairs {
		p := &st.pairs[i]
		p.valid, p.current, p.upcoming = true, p.upcoming, p.current
	}
	return outputs[:requested], nil
}

// stage puts the value of a paired input among the inputs: the one that the run was given, or the
// carried one, or else the first.
func (st *State) stage(p *pair, b *buffer, inputs []*tensor.Tensor) (err error) {
	switch {
	case inputs[p.input] != nil:
		b.Tensor = *inputs[p.input]
	case p.valid:
		b.Tensor, b.place = p.current.Tensor, p.current.place
	case p.initial != nil:
		b.Tensor = *p.initial
	default:
		err = st.zeros(b, &st.session.ports.inputs[p.input], inputs)
	}
	inputs[p.input] = &b.Tensor
	return err
}
