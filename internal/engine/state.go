package engine

import (
	"errors"
	"fmt"
	"sync"

	"github.com/plait-runtime/plait/core/graph"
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
	turn   turn
}

// pair is an output and the input that it becomes, by the caller's names.
type pair struct {
	output, input string
	cell
}

// cell is a carried value, and the two buffers that it takes in turn.
type cell struct {
	valid   bool // a run has written the current one
	buffers [2]carried
	current int
}

func (c *cell) upcoming() *carried { return &c.buffers[1-c.current] }

// carried is a buffer of a cell.
type carried struct {
	buffer
	suits *graph.Port // the input that its form was held against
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
	c.buffers[0].block.Free()
	c.buffers[1].block.Free()
	*c = cell{}
}
