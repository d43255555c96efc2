package engine

import (
	"math"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

func openModel(model *graph.Model, o Options) (*Session, error) {
	return open("model.tflite", o, func(s *Session) error {
		s.model = model
		return nil
	})
}

func mustOpenModel(t *testing.T, model *graph.Model, o Options) *Session {
	t.Helper()
	s, err := openModel(model, o)
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return s
}

func mustEnter(t *testing.T, s *Session, name string) *Session {
	t.Helper()
	entry, err := s.Entry(name)
	require.NoError(t, err)
	t.Cleanup(entry.Close)
	return entry
}

// aliases takes each name, and then its port.
func aliases(names ...string) (list []graph.Alias) {
	for ; len(names) > 0; names = names[2:] {
		list = append(list, graph.Alias{Name: names[0], Port: names[1]})
	}
	return list
}

func numbers(values ...float32) (inputs []*tensor.Tensor) {
	for _, v := range values {
		inputs = append(inputs, tensor.Vector(v))
	}
	return inputs
}

func firsts(outputs []tensor.Tensor) (values []float32) {
	for i := range outputs {
		values = append(values, floats(outputs[i:])[0])
	}
	return values
}

// swapped returns a model of in0 − in1 and in0 × in1, whose entry has each name for the other port.
func swapped() *graph.Model {
	b := graphtest.New(1)
	x, y := b.Input(1), b.Input(1)
	b.Output(b.Op("Sub", x, y), b.Op("Mul", x, y))
	return &graph.Model{Main: &b.Def, Entries: []graph.Entry{
		{Name: "swapped", Def: &b.Def, Inputs: aliases("in0", y, "in1", x), Outputs: aliases("n0.0", "n1.0", "difference", "n0.0")},
	}}
}

func TestAnEntryHasItsOwnNamesAndOrder(t *testing.T) {
	s := mustOpenModel(t, swapped(), Options{})
	entry := mustEnter(t, s, "swapped")
	assert.Equal(t, []string{"swapped"}, entry.Entries())
	assert.Equal(t, `["n0.0", "difference"]`, names(entry.Outputs()))
	assert.Equal(t, `["n0.0", "n1.0"]`, names(s.Outputs()))
	for name, c := range map[string]struct {
		session *Session
		request Request
		want    []float32
	}{
		"the main graph": {s, Request{}, []float32{3, 10}},
		"by order":       {entry, Request{}, []float32{10, -3}},
		"by name":        {entry, Request{InputNames: []string{"in1", "in0"}, OutputNames: []string{"difference", "n0.0"}}, []float32{3, 10}},
		"an inner value": {entry, Request{OutputNames: []string{"n1.0"}}, []float32{10}},
	} {
		c.request.Inputs = numbers(5, 2)
		assert.Equal(t, c.want, firsts(run(t, c.session, c.request)), name)
	}
	verdict, err := entry.Verify(t.Context(), &Request{Inputs: numbers(5, 2)})
	require.NoError(t, err)
	assert.NoError(t, verdict.Fault)
}

func TestEntriesShareTheirMemoryUntilTheLastIsClosed(t *testing.T) {
	b := graphtest.New(1)
	weights := b.Weights(64, 64)
	b.Output(b.Op("MatMul", b.Op("MatMul", b.Input(8, 64), weights), weights))
	other := b.Def
	model := &graph.Model{Main: &b.Def, Entries: []graph.Entry{{Name: "other", Def: &other, Outputs: aliases("y", "n1.0")}}}
	s, r := mustOpenModel(t, model, Options{Threads: 2}), Request{Inputs: b.Feeds}
	want, alone := run(t, s, r), s.Usage()

	entries := make([]*Session, 4)
	var asking sync.WaitGroup
	for i := range entries {
		asking.Go(func() { entries[i], _ = s.Entry("other") })
	}
	asking.Wait()
	s.Close()
	for _, entry := range entries {
		require.Same(t, entries[0].entry, entry.entry, "it is planned once")
		graphtest.RequireClose(t, want, run(t, entry, r), 0)
		assert.Equal(t, alone.Weights, entry.Usage().Weights)
		entry.Close()
		entry.Close()
		_, err := entry.Entry("other")
		require.EqualError(t, err, "the session is closed")
	}
	assert.Equal(t, Usage{Peak: 2 * alone.Peak}, s.Usage())

	limited := mustOpenModel(t, model, Options{Threads: 2, MemoryLimit: alone.Peak})
	for _, session := range []*Session{limited, mustEnter(t, limited, "other"), limited} {
		graphtest.RequireClose(t, want, run(t, session, r), 0)
	}
	assert.LessOrEqual(t, limited.Usage().Peak, alone.Peak)
}

func TestAFaultyEntryIsNamedAndSparesTheOthers(t *testing.T) {
	for want, spoil := range map[string]func(e *graph.Entry){
		`input "a" stands for "x", which the graph does not have as one`:    func(e *graph.Entry) { e.Inputs = aliases("a", "x") },
		`output "a" stands for "in0", which the graph does not have as one`: func(e *graph.Entry) { e.Outputs = aliases("a", "in0") },
		`input "b" stands for "in0", as another does`:                       func(e *graph.Entry) { e.Inputs = aliases("a", "in0", "b", "in0") },
		`output "a" is named twice`:                                         func(e *graph.Entry) { e.Outputs = aliases("a", "n0.0", "a", "n1.0") },
		`input "in1" is named twice`:                                        func(e *graph.Entry) { e.Inputs = aliases("in1", "in0") },
	} {
		model := swapped()
		spoil(&model.Entries[0])
		s := mustOpenModel(t, model, Options{})
		_, err := s.Entry("swapped")
		require.EqualError(t, err, `model.tflite: entry "swapped": `+want)
		require.ErrorIs(t, err, InvalidModel)
		assert.Equal(t, []float32{3, 10}, firsts(run(t, s, Request{Inputs: numbers(5, 2)})))
	}
}

func TestAnUnknownEntryIsNamedWithThoseThatThereAre(t *testing.T) {
	for want, model := range map[string]*graph.Model{`["swapped"]`: swapped(), "none": {Main: swapped().Main}} {
		_, err := mustOpenModel(t, model, Options{}).Entry("x")
		require.EqualError(t, err, `unknown entry "x": the model has `+want)
		require.ErrorIs(t, err, InvalidArgument)
	}
}

func TestOpeningRefusesAnUnknownOperatorInAnyEntry(t *testing.T) {
	b, model := graphtest.New(1), swapped()
	b.Output(b.Op("com.acme.Warp", b.Input(1)))
	model.Entries = append(model.Entries, graph.Entry{Name: "warp", Def: &b.Def})
	_, err := openModel(model, Options{})
	require.EqualError(t, err, "model.tflite needs 1 operator that Plait lacks: com.acme.Warp (1 node)")
}

func TestAPortsQuantizationMustSuitIt(t *testing.T) {
	for want, q := range map[string]graph.Quantization{
		"":                                  {Scales: []float32{1, 2, 3}, ZeroPoints: []int64{4, 5, 6}, Axis: 1},
		"it has 2 scales and 1 zero point":  {Scales: []float32{1, 2}, ZeroPoints: []int64{0}},
		"it has a scale that is not finite": {Scales: []float32{float32(math.NaN())}, ZeroPoints: []int64{0}},
		"it has 2 scales along axis 1, but its shape is [2, 3]": {Scales: []float32{1, 2}, ZeroPoints: []int64{0, 0}, Axis: 1},
		"it has 2 scales along axis 2, but its shape is [2, 3]": {Scales: []float32{1, 2}, ZeroPoints: []int64{0, 0}, Axis: 2},
	} {
		b := graphtest.New(1)
		b.Output(b.Op("Neg", b.Feed(tensor.Of(tensor.Shape{2, 3}, make([]int8, 6)))))
		b.Def.Inputs[0].Quantization = &q
		model := &graph.Model{Main: &b.Def, Entries: []graph.Entry{{Name: "e", Def: &b.Def, Inputs: aliases("x", "in0")}}}
		if want == "" {
			assert.Equal(t, &q, mustEnter(t, mustOpenModel(t, model, Options{}), "e").Inputs()[0].Quantization)
			continue
		}
		_, err := openModel(model, Options{})
		require.EqualError(t, err, `model.tflite: input "in0": `+want)
	}
}
