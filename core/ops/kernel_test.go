package ops_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

var tinyNodes = []example{
	{op: "Add", in: tensors{f32(shape{}, 1), f32(shape{}, 2)}},
	{op: "Mul", in: tensors{ramp(2, 2), f32(shape{1}, 2)}},
	{op: "Less", in: tensors{i64(shape{}, 1), i64(shape{}, 2)}},
	{op: "And", in: tensors{tensor.Scalar(true), tensor.Scalar(true)}},
	{op: "Cast", attrs: attrs{"to": int64(tensor.Float32)}, in: tensors{i64(shape{}, 1)}},
	{op: "Clip", in: tensors{ramp(2), f32(shape{}, 1)}},
	{op: "Where", in: tensors{tensor.Scalar(true), ramp(2), ramp(2)}},
	{op: "Gather", in: tensors{ramp(3, 2), i64(shape{}, 1)}},
	{op: "Concat", attrs: attrs{"axis": int64(1)}, in: tensors{ramp(2, 1), ramp(2, 2)}},
	{op: "Split", attrs: attrs{"axis": int64(1)}, in: tensors{ramp(2, 3), list(1, 2)}, want: tensors{ramp(2, 1), ramp(2, 2)}},
	{op: "Slice", in: tensors{ramp(3, 3, 4), list(0, 1, 1), list(2, 3, 3)}},
}

// launcher returns the launch of an example's kernel, with all its memory at hand.
func launcher(t testing.TB, e example) func() error {
	t.Helper()
	operator, err := ops.Portable.Build(e.node(graph.FactOf))
	require.NoError(t, err)
	work, err := operator.Kernel().Prepare(e.in)
	require.NoError(t, err)
	outputs, err := e.evaluate()
	require.NoError(t, err)
	c := &kernel.Context{Inputs: e.in, Outputs: outputs}
	return func() error { return work.Launch(c) }
}

func TestTinyNodesAllocateNothing(t *testing.T) {
	for _, e := range tinyNodes {
		launch := launcher(t, e)
		var err error
		assert.Zero(t, testing.AllocsPerRun(1000, func() { err = launch() }), e.op)
		require.NoError(t, err)
	}
}

func BenchmarkTinyNodes(b *testing.B) {
	for _, e := range tinyNodes {
		b.Run(string(e.op), func(b *testing.B) {
			for launch := launcher(b, e); b.Loop(); {
				if err := launch(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestCustomOperatorsAllocateTheirOutputs(t *testing.T) {
	registry := ops.Portable.With(ops.Op{
		Name: "Count", Form: ops.Custom, AnyRank: true, MaxOutputs: ops.Many,
		Inputs: []ops.Input{{Name: "input", Types: ops.Any, Optional: true, Variadic: true}},
		Build: func(n *ops.Node) ops.Operator {
			attributes := len(n.All())
			return ops.Operator{
				Types: []tensor.Type{tensor.Int64},
				Shape: func([]*graph.Fact) ([]graph.Shape, error) { return nil, ops.ErrUnranked },
				Run: func(c *kernel.Context) error {
					if _, err := c.Allocate(0, tensor.Int64, shape{len(c.Inputs), 0}); err != nil {
						return err
					}
					_, err := c.Allocate(1, tensor.Bool, shape{attributes, 0})
					return err
				},
			}
		},
	})
	assert.Equal(t, kernel.Traits{Allocates: true}, registry["Count"].Traits())
	for _, in := range []tensors{nil, {ramp(0)}, {nil, ramp(2), list(1)}} {
		want := tensors{i64(shape{len(in), 0}), tensor.Of[bool](shape{1, 0}, nil)}
		n := example{op: "Count", attrs: attrs{"any": "thing"}, in: in, want: want}.node(graph.FactOf)
		require.NoError(t, registry.Infer(n))
		assert.Equal(t, graph.Fact{Type: tensor.Int64}, n.Outputs[0].Fact)
		assert.Equal(t, graph.Fact{}, n.Outputs[1].Fact)

		operator, err := registry.Build(n)
		require.NoError(t, err)
		got, err := operator.Kernel().Evaluate(in, operator.Types, dirty)
		require.NoError(t, err)
		assertSame(t, want[0], got[0])
		assertSame(t, want[1], got[1])
	}
}

func TestUntypedNodesAreCheckedAsFarAsTheyCanBe(t *testing.T) {
	x := ramp(1)
	for _, e := range []example{
		{name: "nothing is known of the result", op: "Less", in: tensors{x, x}},
		{name: "a list becomes an input", op: "Squeeze", version: 11, attrs: attrs{"axes": []int64{0}}, in: tensors{x}},
		{name: "a number cannot", op: "Pad", version: 2, attrs: attrs{"pads": []int64{0, 0}, "value": float32(0)}, in: tensors{x}, err: "only a run tells"},
		{name: "the operator must exist", op: "Warp", in: tensors{x}, err: "lacks operator Warp"},
		{name: "no input may be missing", op: "Add", in: tensors{x}, err: "input 1 (B) is missing"},
	} {
		t.Run(e.name, func(t *testing.T) {
			n := e.node(func(*tensor.Tensor) graph.Fact { return graph.Fact{} })
			n.Outputs[0].Fact = graph.FactOf(x)
			err := ops.Portable.Infer(n)
			if e.err != "" {
				require.ErrorContains(t, err, e.err)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, graph.Fact{}, n.Outputs[0].Fact)
			assert.Len(t, n.Inputs, 2)
		})
	}
}
