package plait

import (
	"context"
	"maps"
	"runtime"
	"slices"

	"github.com/plait-runtime/plait/internal/engine"
)

// State carries values from each run to the next: all the variables of a model, and outputs that are
// fed back to inputs. It serves the session that made it and the model's other entries, one run at a
// time, and changes only when a run succeeds.
type State struct {
	engine *engine.State
}

// NewState returns a state. The pairs name an input for each output that is fed back, and may be nil
// if the model has variables. Such an input starts as its default, or else as zeros.
func (s *Session) NewState(pairs map[string]string) (*State, error) {
	defer runtime.KeepAlive(s)
	outputs, inputs := slices.Sorted(maps.Keys(pairs)), []string{}
	for _, output := range outputs {
		inputs = append(inputs, pairs[output])
	}
	e, err := s.engine.NewState(outputs, inputs)
	if err != nil {
		return nil, err
	}
	st := &State{e}
	runtime.AddCleanup(st, (*engine.State).Close, e)
	return st, nil
}

// RunWith is Run with a state, or with none for nil. A paired input need not be given, and a paired
// output is returned only if it is named.
func (s *Session) RunWith(ctx context.Context, state *State, inputs map[string]*Value, outputs ...string) ([]*Value, error) {
	if state == nil {
		return s.run(ctx, nil, inputs, outputs)
	}
	defer runtime.KeepAlive(state)
	return s.run(ctx, state.engine, inputs, outputs)
}

// Reset makes the state as it was before its first run. It fails while a run is using the state.
func (st *State) Reset() error {
	defer runtime.KeepAlive(st)
	return st.engine.Reset()
}

// Close waits for the state's run, and frees its memory. Later runs with it fail.
func (st *State) Close() error {
	st.engine.Close()
	return nil
}
