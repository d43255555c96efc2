package ops_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

type (
	shape   = tensor.Shape
	attrs   = graph.Attrs
	tensors = []*tensor.Tensor
)

var (
	inf = float32(math.Inf(1))
	nan = float32(math.NaN())
)

func f32(s shape, elements ...float32) *tensor.Tensor { return tensor.Of(s, elements) }
func i64(s shape, elements ...int64) *tensor.Tensor   { return tensor.Of(s, elements) }
func list(elements ...int64) *tensor.Tensor           { return tensor.Vector(elements...) }

// ramp returns a float32 tensor that holds 0, 1, 2 and so on.
func ramp(s ...int) *tensor.Tensor {
	elements := make([]float32, shape(s).Count())
	for i := range elements {
		elements[i] = float32(i)
	}
	return tensor.Of(s, elements)
}

// example is one node with its inputs, and either its outputs or part of its error.
type example struct {
	name    string
	op      graph.Op
	version int // the newest, if 0
	attrs   attrs
	in      tensors
	want    tensors
	err     string
}

// node returns the example's node, with inputs of which the given facts are known.
func (e example) node(know func(*tensor.Tensor) graph.Fact) *graph.Node {
	n := &graph.Node{Op: e.op, Version: e.version, Attrs: e.attrs}
	if e.version == 0 {
		n.Version = graph.Newest
	}
	for _, t := range e.in {
		if t == nil {
			n.Inputs = append(n.Inputs, nil)
		} else {
			n.Inputs = append(n.Inputs, &graph.Value{Fact: know(t)})
		}
	}
	for range max(len(e.want), 1) {
		n.Outputs = append(n.Outputs, &graph.Value{Producer: n})
	}
	return n
}

func (e example) evaluate() (tensors, error) {
	n := e.node(graph.FactOf)
	operator, err := ops.Portable.Build(n)
	if err != nil {
		return nil, err
	}
	inputs := make(tensors, len(n.Inputs))
	for i, v := range n.Inputs {
		if v != nil {
			inputs[i] = v.Const
		}
	}
	return operator.Kernel().Evaluate(inputs, operator.Types, dirty)
}

// dirty returns memory that shows any element that a kernel leaves unwritten.
func dirty(size int) ([]byte, error) {
	memory := make([]byte, size)
	for i := range memory {
		memory[i] = 0x7b
	}
	return memory, nil
}

// knowledge is the degrees to which inference may know an input at load.
var knowledge = map[string]func(*tensor.Tensor) graph.Fact{
	"value": graph.FactOf,
	"shape": func(t *tensor.Tensor) graph.Fact {
		return graph.Fact{Type: t.Type, Ranked: true, Shape: graph.ShapeOf(t.Shape)}
	},
	"rank": func(t *tensor.Tensor) graph.Fact {
		return graph.Fact{Type: t.Type, Ranked: true, Shape: graph.UnknownShape(len(t.Shape))}
	},
	"type": func(t *tensor.Tensor) graph.Fact { return graph.Fact{Type: t.Type} },
}

// check runs each example's kernel, and holds inference against the result however little it knows.
func check(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			got, err := e.evaluate()
			if e.err != "" {
				require.ErrorContains(t, err, e.err)
				return
			}
			require.NoError(t, err)
			graphtest.OneNode(e.op, e.version, e.attrs, e.in, max(len(e.want), 1)).Sow(t)
			for i, want := range e.want {
				assertSame(t, want, got[i])
			}
			for degree, know := range knowledge {
				n := e.node(know)
				require.NoError(t, ops.Portable.Infer(n), "knowing each input's %s", degree)
				for i, v := range n.Outputs {
					assertConsistent(t, &v.Fact, e.want[i], degree)
				}
			}
		})
	}
}

func assertSame(t *testing.T, want, got *tensor.Tensor) {
	t.Helper()
	require.NoError(t, want.Check())
	require.Equal(t, want.Type, got.Type)
	require.Equal(t, want.Shape.String(), got.Shape.String())
	if want.Type.IsContainer() {
		require.Equal(t, tensor.ItemCount(want), tensor.ItemCount(got))
		for i, item := range tensor.Items(want) {
			assertSame(t, item, tensor.Item(got, i))
		}
		return
	}
	if want.Type == tensor.String {
		require.NoError(t, got.Check())
		assert.Equal(t, tensor.Strings(want), tensor.Strings(got))
		return
	}
	if !ops.AllFloats.Has(want.Type) {
		assert.Equal(t, tensor.Widen[int64](want), tensor.Widen[int64](got))
		return
	}
	elements := tensor.Widen[float64](got)
	for i, w := range tensor.Widen[float64](want) {
		if math.IsNaN(w) || math.IsInf(w, 0) {
			assert.True(t, w == elements[i] || math.IsNaN(w) && math.IsNaN(elements[i]), "element %d of %v", i, elements)
		} else {
			assert.InDelta(t, w, elements[i], 1e-6*max(1, math.Abs(w)), "element %d of %v", i, elements)
		}
	}
}

func assertConsistent(t *testing.T, fact *graph.Fact, result *tensor.Tensor, degree string) {
	t.Helper()
	assert.Equal(t, result.Type, fact.Type, "knowing each input's %s", degree)
	if !fact.Ranked {
		return
	}
	require.Len(t, fact.Shape, len(result.Shape), "knowing each input's %s", degree)
	for axis, dim := range fact.Shape {
		assert.False(t, dim.Differs(graph.Fixed(result.Shape[axis])), "inferred %v knowing each input's %s", fact.Shape, degree)
	}
}

// symbolic returns the fact of a float32 tensor whose sizes are ints, names or Dims.
func symbolic(sizes ...any) graph.Fact {
	return graph.Fact{Type: tensor.Float32, Ranked: true, Shape: dims(sizes...)}
}

// sizesFact returns the fact of an int64 vector whose elements are ints, names or Dims.
func sizesFact(elements ...any) graph.Fact {
	return graph.Fact{Type: tensor.Int64, Ranked: true, Shape: dims(len(elements)), Elems: dims(elements...)}
}

func dims(sizes ...any) graph.Shape {
	var s graph.Shape
	for _, size := range sizes {
		switch size := size.(type) {
		case int:
			s = append(s, graph.Fixed(size))
		case string:
			s = append(s, graph.Named(size))
		case graph.Dim:
			s = append(s, size)
		}
	}
	return s
}

// infer returns what inference makes of a node with one output.
func infer(t *testing.T, op graph.Op, a attrs, in ...graph.Fact) *graph.Fact {
	t.Helper()
	n := &graph.Node{Op: op, Version: graph.Newest, Attrs: a, Outputs: []*graph.Value{{}}}
	for _, fact := range in {
		n.Inputs = append(n.Inputs, &graph.Value{Fact: fact})
	}
	require.NoError(t, ops.Portable.Infer(n))
	return &n.Outputs[0].Fact
}
