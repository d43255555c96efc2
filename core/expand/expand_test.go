package expand_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

type (
	shape   = tensor.Shape
	attrs   = graph.Attrs
	tensors = []*tensor.Tensor
)

func f32(s shape, elements ...float32) *tensor.Tensor { return tensor.Of(s, elements) }

// example is one node with its inputs, and either its outputs or part of its error at load.
type example struct {
	name    string
	op      graph.Op
	version int // the newest, if 0
	attrs   attrs
	in      tensors // nil where absent
	want    tensors
	err     string
	// needsRanks says that what the node means depends on the rank of an input.
	needsRanks bool
}

// check expands each example's node, knowing the shapes of its inputs, then only their ranks, and then
// only their types.
func check(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			b := graphtest.OneNode(e.op, e.version, e.attrs, e.in, max(len(e.want), 1))
			if e.err != "" {
				require.ErrorContains(t, b.Scope().Check(b.Link(t)), e.err)
				return
			}
			var want []tensor.Tensor
			for _, result := range e.want {
				want = append(want, *result)
			}
			graphtest.RequireClose(t, want, graphtest.Interpret(t, b.Graph(t), b.Feeds), 1e-6)
			for _, port := range b.Def.Inputs {
				for axis := range port.Axes {
					port.Axes[axis] = graph.Axis{Size: graph.Free}
				}
			}
			graphtest.RequireClose(t, want, graphtest.Interpret(t, b.Graph(t), b.Feeds), 1e-6)
			if e.needsRanks {
				return
			}
			for i := range b.Def.Inputs {
				b.Def.Inputs[i].Ranked, b.Def.Inputs[i].Axes = false, nil
			}
			graphtest.RequireClose(t, want, graphtest.Interpret(t, b.Graph(t), b.Feeds), 1e-6)
		})
	}
}
