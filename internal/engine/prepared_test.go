package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func TestTheTypeThatAFileGivesToAnOutputMustBeItsType(t *testing.T) {
	s := newSession("model", Options{Threads: 1})
	defer s.Close()
	infer := func(stated tensor.Type) error {
		x := &graph.Value{Fact: graph.Fact{Type: tensor.Int8}}
		n := &graph.Node{Op: "Neg", Version: graph.Newest, Inputs: []*graph.Value{x}}
		n.Outputs = []*graph.Value{{Fact: graph.Fact{Type: stated}, Producer: n}}
		return s.infer([]*graph.Body{{Graph: &graph.Graph{Inputs: n.Inputs, Nodes: []*graph.Node{n}, Outputs: n.Outputs}}})
	}
	require.NoError(t, infer(tensor.Int8))
	assert.EqualError(t, infer(tensor.Float32), "an output is int8, and is said to be float32")
}
