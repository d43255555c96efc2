package executor_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/weights"
	"github.com/plait-runtime/plait/internal/graphtest"
)

func TestStringsGoWhereverTensorsDo(t *testing.T) {
	grid := func(elements ...string) *tensor.Tensor { return graphtest.Strings(tensor.Shape{2, 2}, elements...) }
	for name, build := range map[string]func(b *graphtest.Builder, x, trips string){
		"inputs, constants and views as outputs": func(b *graphtest.Builder, x, _ string) {
			constant, moved := b.Const(grid("a", "b", "c", "d")), b.Op("Transpose", x)
			b.Output(x, constant, b.Op("Flatten", x), b.Op("Flatten", constant), moved, moved, b.Op("Flatten", moved), b.Op("Shape", moved))
		},
		"captured by branches": func(b *graphtest.Builder, x, trips string) {
			b.Output(branches(b, b.Op("Less", trips, b.Const(number(2))), func() string { return x }, func() string { return b.Op("Transpose", x) }))
		},
		"carried, growing, and stacked": func(b *graphtest.Builder, x, trips string) {
			b.Output(loop(b, trips, []string{x, x}, 3, func(_ string, v []string) []string {
				return []string{b.With("Concat", graph.Attrs{"axis": 0}, v[0], v[1]), b.Op("Transpose", v[1]), v[1]}
			})...)
		},
		"scanned along either axis": func(b *graphtest.Builder, x, _ string) {
			body := b.Sub(2, func(in []string) []string { return []string{in[0], b.Op("Equal", in[0], in[1])} })
			attrs := graph.Attrs{"body": body, "num_scan_inputs": 2, "scan_input_axes": []int{1, 0}, "scan_output_directions": []int{1, 0}}
			b.Output(b.Node("Scan", attrs, 2, x, x)...)
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := graphtest.New(1)
			build(b, b.Feed(grid("", "", "", "")), b.Feed(number(0)))
			r := runner(t, b, backend.Portable{})
			for _, feeds := range [][]*tensor.Tensor{
				{grid("a", "", "bc", "a"), number(3)}, {grid("of the same shape,", "but", "of another", "size"), number(1)}, {grid("", "", "", ""), number(3)},
			} {
				graphtest.RequireClose(t, b.Expect(t, feeds), r.Results(t, feeds...), 0)
			}
		})
	}
}

func TestASequenceThatALoopAppendsToIsNotCopiedOverAndOver(t *testing.T) {
	const trips, size = 2000, 256
	b := graphtest.New(1)
	x := b.Input(size)
	b.Output(loop(b, b.Feed(number(trips)), []string{b.Op("SequenceEmpty")}, 1, func(_ string, v []string) []string {
		return []string{b.Op("SequenceInsert", v[0], x)}
	})...)
	g, written := b.Link(t), 0
	var folded device.Region
	defer folded.Free()
	require.NoError(t, b.Scope().Run(g, &folded))
	got := graphtest.On(weigher{written: &written}, 1).Runner(t, g).Results(t, b.Feeds...)
	graphtest.RequireClose(t, []tensor.Tensor{*graphtest.Sequence(tensor.Float32, slices.Repeat(b.Feeds[:1], trips)...)}, got, 0)
	assert.Less(t, written, 2*len(got[0].Data))
}

// weigher is the portable back end, and adds up the bytes that its kernels write.
type weigher struct {
	backend.Portable
	written *int
}

func (w weigher) Build(n *graph.Node, _ *weights.Store) (*kernel.Kernel, error) {
	operator, err := ops.Portable.Build(n)
	if err != nil {
		return nil, err
	}
	launch := func(c *kernel.Context) error {
		err := operator.Run(c)
		*w.written += len(c.Outputs[0].Data)
		return err
	}
	return operator.KernelWith("weighed", func([]*tensor.Tensor, []tensor.Shape) kernel.Work { return kernel.Work{Launch: launch} }), nil
}

func TestMappedSequencesMustHaveOneLength(t *testing.T) {
	b := graphtest.New(1)
	none, one := graphtest.Sequence(tensor.Float32), graphtest.Sequence(tensor.Float32, b.Random(2))
	body := b.Sub(2, func(in []string) []string { return []string{b.Op("Less", in[0], in[1])} })
	b.Output(b.With("SequenceMap", graph.Attrs{"body": body}, b.Feed(one), b.Feed(one)))
	r := runner(t, b, backend.Portable{})
	graphtest.RequireClose(t, b.Want(t), r.Results(t, one, one), 0)
	graphtest.RequireClose(t, []tensor.Tensor{*graphtest.Sequence(tensor.Bool)}, r.Results(t, none, none), 0)
	_, err := r.Try(t, one, none)
	require.ErrorContains(t, err, "scanned input 1 has length 0, expected 1 like the first")
}
