package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

func words(elements ...string) *tensor.Tensor {
	return graphtest.Strings(tensor.Shape{len(elements)}, elements...)
}

func holding(t tensor.Type, items ...*tensor.Tensor) *tensor.Tensor {
	return tensor.EncodeItems(t, items...).Tensor()
}

var (
	optionalFloats = tensor.OptionalOf(tensor.Float32)
	scoresByName   = tensor.MapOf(tensor.String, tensor.Float32)
)

// passedOn returns a model whose output is its input, which is declared as given.
func passedOn(port graph.Port) *graphtest.Builder {
	b := graphtest.New(1)
	port.Name = "x"
	b.Def.Inputs = []graph.Port{port}
	b.Output(b.Op("Identity", "x"))
	return b
}

func TestContainersAreHeldAgainstTheirDeclarations(t *testing.T) {
	pairs := graph.Port{Type: tensor.SequenceOf(tensor.Float32), Ranked: true, Axes: []graph.Axis{{Size: graph.Free, Name: "n"}, {Size: 2}}}
	b, one := graphtest.New(1), tensor.Vector[float32](1)
	for _, c := range []struct {
		name  string
		port  graph.Port
		given *tensor.Tensor
		err   string
	}{
		{"items may differ in a free size", pairs, graphtest.Sequence(tensor.Float32, b.Random(1, 2), b.Random(3, 2)), ""},
		{"but in no other", pairs, graphtest.Sequence(tensor.Float32, b.Random(1, 2), b.Random(1, 3)), "item 1: shape [1, 3], expected [n, 2]"},
		{"a tensor is no sequence", pairs, b.Random(1, 2), "type float32, expected sequence(float32)"},
		{"a map has a value for each key", graph.Port{Type: scoresByName}, holding(scoresByName, words("a"), one), ""},
		{"and no fewer", graph.Port{Type: scoresByName}, holding(scoresByName, words("a", "b"), one), "a map needs a vector of keys, and one of as many values"},
		{"an optional holds one item", graph.Port{Type: optionalFloats}, holding(optionalFloats, one), ""},
		{"and no more", graph.Port{Type: optionalFloats}, holding(optionalFloats, one, one), "an optional of 2 items"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := mustOpen(t, passedOn(c.port)).Run(t.Context(), &Request{Inputs: []*tensor.Tensor{c.given}})
			if c.err != "" {
				require.EqualError(t, err, `input "x": `+c.err)
				require.ErrorIs(t, err, InvalidArgument)
				return
			}
			require.NoError(t, err)
			graphtest.RequireClose(t, []tensor.Tensor{*c.given}, got, 0)
		})
	}
}

func TestAnOptionalInputMayBeLeftOut(t *testing.T) {
	got := run(t, mustOpen(t, passedOn(graph.Port{Type: optionalFloats})), Request{})
	graphtest.RequireClose(t, []tensor.Tensor{*holding(optionalFloats)}, got, 0)
}

func TestAStateStartsEmpty(t *testing.T) {
	for _, want := range []*tensor.Tensor{
		words("", ""), graphtest.Sequence(tensor.Int64), holding(optionalFloats), holding(scoresByName, words(), tensor.Vector[float32]()),
	} {
		b := passedOn(graph.Port{Type: want.Type, Ranked: true, Axes: []graph.Axis{{Size: 2}}})
		s := mustOpen(t, b)
		r := Request{State: newState(t, s, b.Def.Outputs[0].Name, "x"), OutputNames: []string{"x"}}
		for range 3 {
			graphtest.RequireClose(t, []tensor.Tensor{*want}, run(t, s, r), 0)
		}
	}
}

func TestAStateCarriesStringsThatGrow(t *testing.T) {
	b := graphtest.New(1)
	word, past := b.Feed(words("")), b.Feed(words())
	b.Def.Inputs[1].Axes[0].Size = graph.Free
	present := b.With("Concat", graph.Attrs{"axis": 0}, past, word)
	b.Output(present)
	s := mustOpen(t, b)
	st, all := newState(t, s, present, past), []string{"a", "", "longer word"}
	for i, next := range all {
		got := run(t, s, Request{State: st, Inputs: []*tensor.Tensor{words(next)}, OutputNames: []string{present}})
		assert.Equal(t, all[:i+1], tensor.Strings(&got[0]))
	}
}

func TestAnOutputThatIsDeclaredOptionalMayBeSureToBeThere(t *testing.T) {
	b := passedOn(graph.Port{Type: tensor.Float32})
	b.Def.Outputs[0].Type = optionalFloats
	assert.Equal(t, tensor.Float32, mustOpen(t, b).Outputs()[0].Type)
}
