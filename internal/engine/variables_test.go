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

// vary gives a graph a variable, whose next value is that of the given name.
func vary(b *graphtest.Builder, name, next string, initial ...float32) {
	b.Def.Inputs = append(b.Def.Inputs, graph.Port{Name: name, Type: tensor.Float32, Ranked: true, Axes: []graph.Axis{{Size: len(initial)}}})
	b.Def.Constants[name], b.Def.Variables = tensor.Vector(initial...), append(b.Def.Variables, graph.Variable{Input: name, Output: next})
}

// account returns a model with a total that starts at 10. The main graph adds to it, and gives its
// element at an index. The entries are "read", "set", and "count", which has a variable of its own.
func account() *graph.Model {
	add, read, set, count := graphtest.New(1), graphtest.New(1), graphtest.New(1), graphtest.New(1)
	sum := add.Op("Add", "total", add.Input(1))
	add.Output(add.Op("Gather", sum, add.Feed(tensor.Vector[int64](0))))
	vary(add, "total", sum, 10)
	read.Output(read.Op("Neg", "total"))
	vary(read, "total", "", 10)
	vary(set, "total", set.Input(graphtest.Free{Name: "n", Size: 1}), 10)
	count.Output("calls")
	vary(count, "calls", count.Op("Add", "calls", count.Number(1)), 0)
	return &graph.Model{Main: &add.Def, Entries: []graph.Entry{
		{Name: "read", Def: &read.Def, Outputs: aliases("total", "n0.0")},
		{Name: "set", Def: &set.Def, Inputs: aliases("total", "in0")},
		{Name: "count", Def: &count.Def, Outputs: aliases("n0.0", "calls")},
	}}
}

func deposit(st *State, amount float32, index int64) Request {
	return Request{State: st, Inputs: append(numbers(amount), tensor.Vector(index))}
}

func stateOf(t *testing.T, s *Session) *State {
	t.Helper()
	st, err := s.NewState(nil, nil)
	require.NoError(t, err)
	t.Cleanup(st.Close)
	return st
}

func TestVariablesAreHiddenAndChangeOnlyInAState(t *testing.T) {
	s := mustOpenModel(t, account(), Options{})
	assert.Equal(t, []string{"in0", "in1"}, s.Accepted())
	assert.Equal(t, `["total", "calls"]`, names(s.Variables()))
	first, second := stateOf(t, s), stateOf(t, s)
	for i := range 3 {
		assert.Equal(t, []float32{11}, floats(run(t, s, deposit(nil, 1, 0))))
		assert.Equal(t, []float32{float32(11 + i)}, floats(run(t, s, deposit(first, 1, 0))))
		assert.Equal(t, []float32{float32(8 - 2*i)}, floats(run(t, s, deposit(second, -2, 0))))
		failing := deposit(first, 100, 1)
		_, err := s.Run(t.Context(), &failing)
		require.ErrorIs(t, err, RunFailed)
	}
	require.NoError(t, first.Reset())
	assert.Equal(t, []float32{11}, floats(run(t, s, deposit(first, 1, 0))))

	_, err := s.Run(t.Context(), &Request{InputNames: []string{"total"}, Inputs: numbers(1)})
	require.EqualError(t, err, `unknown input "total": the model has ["in0", "in1"]`)
}

func TestEntriesShareVariablesThroughOneState(t *testing.T) {
	for devices := range 2 {
		t.Run(fmt.Sprint(devices, " devices"), func(t *testing.T) {
			var o Options
			if devices > 0 {
				o.Devices = []plan.Place{{Backend: simdevice.Backend{On: simdevice.New(t, "sim", 1)}, Lanes: 2}}
			}
			s := mustOpenModel(t, account(), o)
			read, set, count := mustEnter(t, s, "read"), mustEnter(t, s, "set"), mustEnter(t, s, "count")
			maker := mustEnter(t, s, "read")
			st := stateOf(t, maker)
			maker.Close()
			for i, c := range []struct {
				session *Session
				request Request
				want    []float32
			}{
				{read, Request{State: st}, []float32{-10}},
				{s, deposit(st, 5, 0), []float32{15}},
				{count, Request{State: st}, []float32{0}},
				{read, Request{State: st}, []float32{-15}},
				{read, Request{State: st}, []float32{-15}},
				{set, Request{State: st, Inputs: numbers(3)}, nil},
				{set, Request{Inputs: numbers(4)}, nil},
				{s, deposit(st, 5, 0), []float32{8}},
				{count, Request{State: st}, []float32{1}},
				{read, Request{}, []float32{-10}},
			} {
				assert.Equal(t, c.want, firsts(run(t, c.session, c.request)), "run %d", i)
			}
			_, err := set.Run(t.Context(), &Request{State: st, Inputs: []*tensor.Tensor{tensor.Vector[float32](1, 2)}})
			require.EqualError(t, err, `variable "total" cannot take its new value: shape [2], expected [1]`)
			assert.Equal(t, []float32{-8}, floats(run(t, read, Request{State: st})))
		})
	}
}

func TestAVariableMayTakeAnyValueOfItsGraph(t *testing.T) {
	b := graphtest.New(1)
	b.Output(b.With("Concat", graph.Attrs{"axis": 0}, "left", "right", "same", "constant"))
	vary(b, "left", "right", 1)
	vary(b, "right", "left", 2)
	vary(b, "same", "same", 3)
	vary(b, "constant", b.Const(tensor.Vector[float32](5)), 4)
	s := mustOpen(t, b)
	st := stateOf(t, s)
	for _, want := range [][]float32{{1, 2, 3, 4}, {2, 1, 3, 5}, {1, 2, 3, 5}} {
		assert.Equal(t, want, floats(run(t, s, Request{State: st})))
	}
}

func TestAnEntryRefusesAValueThatAnotherDeclaresOtherwise(t *testing.T) {
	model := account()
	model.Entries[1].Def.Inputs[1].Ranked = false
	s := mustOpenModel(t, model, Options{})
	st := stateOf(t, s)
	run(t, mustEnter(t, s, "set"), Request{State: st, Inputs: []*tensor.Tensor{tensor.Vector[float32]()}})
	_, err := mustEnter(t, s, "read").Run(t.Context(), &Request{State: st})
	require.EqualError(t, err, `the state's value of "total": shape [0], expected [1]`)
}

func TestAPairHoldsInEachEntryThatHasItsOutput(t *testing.T) {
	model, double := account(), graphtest.New(1)
	x := double.Input(1)
	double.Output(double.Op("Add", x, x), double.Op("Neg", x))
	arithmetic := swapped().Main
	model.Entries = append(model.Entries,
		graph.Entry{Name: "subtract", Def: arithmetic, Inputs: aliases("y", "in1", "h", "in0"), Outputs: aliases("next", "n0.0", "product", "n1.0")},
		graph.Entry{Name: "double", Def: &double.Def, Inputs: aliases("h", x), Outputs: aliases("negative", "n1.0", "next", "n0.0")},
		graph.Entry{Name: "half a pair", Def: &double.Def, Outputs: aliases("next", "n0.0")})
	s := mustOpenModel(t, model, Options{})
	subtract := mustEnter(t, s, "subtract")
	st := newState(t, subtract, "next", "h")
	assert.Equal(t, []float32{0}, firsts(run(t, subtract, Request{State: st, Inputs: numbers(-3)})))
	assert.Equal(t, []float32{-3}, firsts(run(t, mustEnter(t, s, "double"), Request{State: st})))
	assert.Equal(t, []float32{11}, firsts(run(t, s, deposit(st, 1, 0))))
	assert.Equal(t, []float32{12}, firsts(run(t, subtract, Request{State: st, Inputs: numbers(2)})))
	assert.Equal(t, []float32{12}, firsts(run(t, s, deposit(st, 1, 0))))

	_, err := mustEnter(t, s, "half a pair").Run(t.Context(), &Request{State: st})
	require.EqualError(t, err, `the state feeds output "next" to unknown input "h": the model has ["in0"]`)
}

func TestAFaultyVariableIsNamed(t *testing.T) {
	for want, spoil := range map[string]func(def *graph.Def){
		`variable "x" is not an input of the graph`:             func(def *graph.Def) { def.Variables[0].Input = "x" },
		`variable "total": nothing defines its next value, "x"`: func(def *graph.Def) { def.Variables[0].Output = "x" },
		`variable "total": it is listed twice`:                  func(def *graph.Def) { def.Variables = append(def.Variables, def.Variables[0]) },
		`variable "total": it has no initial value`:             func(def *graph.Def) { delete(def.Constants, "total") },
		`variable "total": type int64, expected float32`:        func(def *graph.Def) { def.Constants["total"] = tensor.Vector[int64](1) },
	} {
		model := account()
		spoil(model.Main)
		_, err := openModel(model, Options{})
		require.EqualError(t, err, "model.tflite: "+want)
		require.ErrorIs(t, err, InvalidModel)
	}
}
