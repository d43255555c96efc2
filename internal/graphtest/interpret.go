package graphtest

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/optimize"
	"github.com/plait-runtime/plait/core/tensor"
)

// Link returns a new graph of the definition, which nothing has inferred.
func (b *Builder) Link(t testing.TB) *graph.Graph {
	t.Helper()
	b.Sow(t)
	var names []string
	var facts []graph.Fact
	for _, port := range b.Def.Inputs {
		names, facts = append(names, port.Name), append(facts, port.Fact(true))
	}
	g, err := graph.Link(&b.Def, names, facts)
	require.NoError(t, err)
	return g
}

// Scope returns what the nodes may call.
func (b *Builder) Scope() optimize.Scope {
	return optimize.Scope{Ops: b.Ops, Model: &graph.Model{Main: &b.Def, Functions: b.Functions}}
}

// Graph returns a new graph of the definition, checked but not optimized.
func (b *Builder) Graph(t testing.TB) *graph.Graph {
	t.Helper()
	g := b.Link(t)
	require.NoError(t, b.Scope().Check(g))
	return g
}

// Want returns the right results for the feeds.
func (b *Builder) Want(t testing.TB) []tensor.Tensor {
	t.Helper()
	defs := []*graph.Def{&b.Def}
	for _, f := range b.Functions {
		defs = append(defs, f.Def)
	}
	for _, def := range defs {
		for n := range def.AllNodes() {
			if b.Ops[n.Op] == nil && standard[n.Op] == nil && b.Scope().Knows(n.Op) {
				return b.Interpret(t, b.Graph(t), b.Feeds) // Only the optimizer knows foreign operators.
			}
		}
	}
	return b.Expect(t, b.Feeds)
}

// Interpret runs a portable graph node by node, on the plain kernels, in fresh memory.
func Interpret(t testing.TB, g *graph.Graph, feeds []*tensor.Tensor) []tensor.Tensor {
	t.Helper()
	return New(0).Interpret(t, g, feeds)
}

// Interpret is the function of that name, with the builder's operators.
func (b *Builder) Interpret(t testing.TB, g *graph.Graph, feeds []*tensor.Tensor) []tensor.Tensor {
	t.Helper()
	return results(interpreter{t, b.Ops}.graph(g, feeds))
}

func results(tensors []*tensor.Tensor) (results []tensor.Tensor) {
	for _, result := range tensors {
		results = append(results, *result)
	}
	return results
}

type interpreter struct {
	t   testing.TB
	ops ops.Registry
}

func (r interpreter) graph(g *graph.Graph, feeds []*tensor.Tensor) []*tensor.Tensor {
	values := map[*graph.Value]*tensor.Tensor{}
	for i, v := range g.Inputs {
		values[v] = feeds[i]
	}
	fetch := func(list []*graph.Value) []*tensor.Tensor {
		tensors := make([]*tensor.Tensor, len(list))
		for i, v := range list {
			if tensors[i] = values[v]; v != nil && v.Const != nil {
				tensors[i] = v.Const
			}
		}
		return tensors
	}
	for _, n := range g.Nodes {
		var outputs []*tensor.Tensor
		if n.Control != nil {
			outputs = r.control(n, fetch(n.Inputs))
		} else {
			outputs = r.evaluate(*n, fetch(n.Inputs), len(n.Outputs))
		}
		for i, v := range n.Outputs {
			values[v] = outputs[i]
		}
	}
	return fetch(g.Outputs)
}

// evaluate computes a node's operator, which it builds for the inputs at hand.
func (r interpreter) evaluate(n graph.Node, inputs []*tensor.Tensor, outputs int) []*tensor.Tensor {
	n.Inputs, n.Outputs = make([]*graph.Value, len(inputs)), make([]*graph.Value, outputs)
	for i, input := range inputs {
		if input != nil {
			n.Inputs[i] = graph.Constant(input)
		}
	}
	operator, err := r.ops.Build(&n)
	require.NoError(r.t, err, "%v", n.Origin)
	inputs = make([]*tensor.Tensor, len(n.Inputs)) // Build may have made inputs of attributes.
	for i, v := range n.Inputs {
		if v != nil {
			inputs[i] = v.Const
		}
	}
	results, err := operator.Kernel().Evaluate(inputs, operator.Types, dirty)
	require.NoError(r.t, err, "%v", n.Origin)
	return results
}

// dirty returns memory whose floats are NaN, which shows any that is left unwritten.
func dirty(size int) ([]byte, error) { return bytes.Repeat([]byte{0xff}, size), nil }

// Alloc is an executor.Alloc of dirty memory.
func Alloc(_ int, _ tensor.Type, _ tensor.Shape, size int) ([]byte, error) { return dirty(size) }

// Ops lists the operators of a graph's nodes.
func Ops(g *graph.Graph) string {
	names := make([]string, len(g.Nodes))
	for i, n := range g.Nodes {
		names[i] = string(n.Op)
	}
	return strings.Join(names, " ")
}

// RequireClose holds results against the right ones. Types and shapes must be the same, and so must
// elements that are not finite. The others may differ by a share of the largest of them.
func RequireClose(t testing.TB, want, got []tensor.Tensor, share float64) {
	t.Helper()
	RequireCloseAtScale(t, want, got, share, 0)
}

// RequireCloseAtScale is RequireClose for results that may be differences of operands of the given
// size. Their rounding errors are a share of that, however small the results are.
func RequireCloseAtScale(t testing.TB, want, got []tensor.Tensor, share, scale float64) {
	t.Helper()
	require.Len(t, got, len(want))
	for i := range want {
		require.Equal(t, want[i].Type, got[i].Type, "output %d", i)
		require.Equal(t, want[i].Shape.String(), got[i].Shape.String(), "output %d", i)
		require.NoError(t, got[i].Check(), "output %d", i)
		if want[i].Type.IsContainer() {
			RequireCloseAtScale(t, results(tensor.Items(&want[i])), results(tensor.Items(&got[i])), share, scale)
			continue
		}
		if want[i].Type == tensor.String {
			require.Equal(t, tensor.Strings(&want[i]), tensor.Strings(&got[i]), "output %d", i)
			continue
		}
		wanted, largest := tensor.Widen[float64](&want[i]), scale
		for _, w := range wanted {
			if !math.IsNaN(w) && !math.IsInf(w, 0) {
				largest = max(largest, math.Abs(w))
			}
		}
		for j, g := range tensor.Widen[float64](&got[i]) {
			w := wanted[j]
			if agrees := w == g || math.IsNaN(w) && math.IsNaN(g) || math.Abs(w-g) <= share*largest; !agrees {
				require.Failf(t, "results differ", "output %d of shape %v, element %d: got %v, expected %v", i, want[i].Shape, j, g, w)
			}
		}
	}
}
