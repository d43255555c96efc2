package engine

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
	"github.com/plait-runtime/plait/tests/simdevice"
)

// cache returns a model that appends a token to its past, and gives the element of that at an index.
func cache() (b *graphtest.Builder, past, present string) {
	b = graphtest.New(1)
	batch := graphtest.Free{Name: "batch", Size: 1}
	token, index := b.Input(batch, 1), b.Feed(tensor.Scalar[int64](0))
	past = b.Input(batch, graphtest.Free{Name: "length"})
	present = b.With("Concat", graph.Attrs{"axis": 1}, past, token)
	b.Output(present, b.With("Gather", graph.Attrs{"axis": 1}, present, index))
	return b, past, present
}

func step(st *State, token float32, index int64) Request {
	return Request{State: st, Inputs: []*tensor.Tensor{tensor.Of(tensor.Shape{1, 1}, []float32{token}), tensor.Scalar(index)}}
}

func newState(t *testing.T, s *Session, output, input string) *State {
	t.Helper()
	st, err := s.NewState([]string{output}, []string{input})
	require.NoError(t, err)
	t.Cleanup(st.Close)
	return st
}

func floats(outputs []tensor.Tensor) []float32 { return tensor.Elements[float32](&outputs[0]) }

func TestEachStateCarriesItsOwnCacheAndCommitsOnlyOnSuccess(t *testing.T) {
	b, past, present := cache()
	s := mustOpen(t, b)
	first, second := newState(t, s, present, past), newState(t, s, present, past)
	for i := range 100 {
		assert.Equal(t, []float32{float32(i / 2)}, floats(run(t, s, step(first, float32(i), int64(i/2)))))
		assert.Equal(t, []float32{-float32(i)}, floats(run(t, s, step(second, -float32(i), -1))))
		failing := step(first, 999, int64(i+2))
		_, err := s.Run(t.Context(), &failing)
		require.ErrorIs(t, err, RunFailed)
	}

	require.NoError(t, first.Reset())
	whole := step(first, 7, 0)
	whole.OutputNames = []string{present}
	assert.Equal(t, []float32{7}, floats(run(t, s, whole)))
	whole.InputNames, whole.Inputs = []string{"in0", "in1", past}, append(whole.Inputs, tensor.Of(tensor.Shape{1, 2}, []float32{5, 6}))
	assert.Equal(t, []float32{5, 6, 7}, floats(run(t, s, whole)))
	assert.Equal(t, []float32{6}, floats(run(t, s, step(first, 8, 1))))
}

func TestAStateStaysOnItsDevice(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			b, past, present := cache()
			d := simdevice.New(t, "sim", seed)
			s := openWith(t, b, Options{Devices: []plan.Place{{Backend: simdevice.Backend{On: d}, Lanes: 2}}})
			st := newState(t, s, present, past)
			for i := range 50 {
				assert.Equal(t, []float32{float32(i / 2)}, floats(run(t, s, step(st, float32(i), int64(i/2)))))
			}
			assert.Equal(t, 50*(4+8), d.Counts().Uploaded, "each token and index")
			assert.Equal(t, 50*4, d.Counts().Downloaded, "each result")

			given := step(st, 3, 0)
			given.InputNames, given.Inputs = []string{"in0", "in1", past}, append(given.Inputs, tensor.Of(tensor.Shape{1, 1}, []float32{2}))
			given.OutputNames = []string{present}
			assert.Equal(t, []float32{2, 3}, floats(run(t, s, given)))
			assert.Equal(t, []float32{3}, floats(run(t, s, step(st, 4, 1))))
		})
	}
}

func TestAStateStartsFromTheInputsDefault(t *testing.T) {
	b := graphtest.New(1)
	total := b.Feed(tensor.Scalar[float32](0))
	b.Def.Constants[total] = tensor.Scalar[float32](3)
	doubled := b.Op("Add", total, total)
	b.Output(b.Op("Neg", doubled))
	s := mustOpen(t, b)
	st := newState(t, s, doubled, total)
	for _, want := range []float32{-6, -12, -24} {
		assert.Equal(t, []float32{want}, floats(run(t, s, Request{State: st})))
	}
}

func TestMisuseOfAStateIsNamed(t *testing.T) {
	b, past, present := cache()
	s := mustOpen(t, b)
	for want, pairs := range map[string][2][]string{
		`unknown input "x"`:                                  {{present}, {"x"}},
		`unknown output "x"`:                                 {{"x"}, {past}},
		`input "in2" is paired twice`:                        {{present, present}, {past, past}},
		`output "n0.0" is float32, but input "in1" is int64`: {{present}, {"in1"}},
		"but got 1 output and 0 inputs":                      {{present}, nil},
		"since the model has no variables":                   {nil, nil},
	} {
		_, err := s.NewState(pairs[0], pairs[1])
		require.ErrorContains(t, err, want)
		require.ErrorIs(t, err, InvalidArgument)
	}
	busy, closed := newState(t, s, present, past), newState(t, s, present, past)
	require.NoError(t, busy.hold())
	defer busy.mu.Unlock()
	closed.Close()
	for want, st := range map[string]*State{
		"the state is in use by another run":   busy,
		"the state is closed":                  closed,
		"the state belongs to another session": newState(t, mustOpen(t, b), present, past),
		`output "n1.0" cannot become input "in2": shape [1], expected [batch, length]`: newState(t, s, "n1.0", past),
	} {
		r := step(st, 1, 0)
		_, err := s.Run(t.Context(), &r)
		assert.EqualError(t, err, want)
	}
}
