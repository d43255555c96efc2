package executor_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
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
