package tests

import (
	"math"
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu"
	"github.com/plait-runtime/plait/internal/graphtest"
)

type (
	shape   = tensor.Shape
	tensors = []*tensor.Tensor
)

func f32(s shape, elements ...float32) *tensor.Tensor { return tensor.Of(s, elements) }

func requireResults(t *testing.T, r graphtest.Runner, feeds, want tensors) {
	t.Helper()
	var results []tensor.Tensor
	for _, result := range want {
		results = append(results, *result)
	}
	graphtest.RequireClose(t, results, r.Results(t, feeds...), 0)
}

// Runtimes are known to get these wrong, in their rewrites or in their tuned kernels.
func TestKnownKindsOfFaultHaveTheirRightValues(t *testing.T) {
	lowest := float32(math.Inf(-1))
	cast := func(m maker, x string, to tensor.Type) string { return m.With("Cast", attrs{"to": int(to)}, x) }
	for name, c := range map[string]struct {
		build func(m maker)
		want  tensors
	}{
		"the zeros of a Pad beat negative values in a MaxPool": {func(m maker) {
			padded := m.Op("Pad", m.Feed(f32(shape{1, 1, 4}, -4, -3, -2, -1)), m.sizes(0, 0, 1, 0, 0, 1))
			m.Output(m.With("MaxPool", attrs{"kernel_shape": []int{2}, "strides": []int{2}}, padded))
		}, tensors{f32(shape{1, 1, 3}, 0, -2, 0)}},
		"a chain of casts truncates where it passes integers": {func(m maker) {
			whole := cast(m, m.Feed(f32(shape{3}, 0.75, -0.5, -2.5)), tensor.Int32)
			m.Output(cast(m, whole, tensor.Bool), cast(m, whole, tensor.Float32))
		}, tensors{tensor.Vector(false, false, true), f32(shape{3}, 0, 0, -2)}},
		"the second of two Reshapes of nothing keeps its zeros": {func(m maker) {
			m.Output(m.With("Reshape", attrs{"allowzero": 1}, m.Op("Reshape", m.in(0, 2, 3), m.sizes(3, 2, -1)), m.sizes(5, 0, 0)))
		}, tensors{f32(shape{5, 0, 0})}},
		"a needless cast meets a reciprocal": {func(m maker) {
			m.Output(m.Op("Mul", m.Op("Div", m.Number(1), m.Number(4)), cast(m, m.Feed(f32(shape{2}, 2, -8)), tensor.Float32)))
		}, tensors{f32(shape{2}, 0.5, -2)}},
		"SAME padding counts the dilation": {func(m maker) {
			x, w := m.Feed(f32(shape{1, 1, 1, 4}, 1, 2, 3, 4)), m.Const(f32(shape{1, 1, 1, 3}, 1, 10, 100))
			m.Output(m.With("Conv", attrs{"auto_pad": "SAME_UPPER", "dilations": []int{2, 2}}, x, w))
		}, tensors{f32(shape{1, 1, 1, 4}, 310, 420, 31, 42)}},
		"an average counts padding, and not what overhangs that": {func(m maker) {
			overhanging := attrs{"kernel_shape": []int{4}, "strides": []int{3}, "pads": []int{1, 1}, "ceil_mode": 1, "count_include_pad": 1}
			m.Output(m.With("AveragePool", overhanging, m.Feed(f32(shape{1, 1, 6}, 4, 4, 4, 8, 8, 8))))
		}, tensors{f32(shape{1, 1, 3}, 3, 7, 4)}},
		"a Pad reflects as far as its axis is long": {func(m maker) {
			m.Output(m.With("Pad", attrs{"mode": "reflect"}, m.Feed(f32(shape{2}, 1, 2)), m.sizes(2, 1)))
		}, tensors{f32(shape{5}, 1, 2, 1, 2, 1)}},
		"Clip and Sign see all of an int64": {func(m maker) {
			x := m.Feed(tensor.Vector[int64](1<<32, -1<<32+1, 1<<31))
			m.Output(m.Op("Clip", x, m.index(-5), m.index(5)), m.Op("Sign", x))
		}, tensors{tensor.Vector[int64](5, -5, 5), tensor.Vector[int64](1, -1, 1)}},
		"a reduction of no rows gives its identity": {func(m maker) {
			x, rows := m.Input(graphtest.Free{Name: "n"}, 2), m.sizes(0)
			m.Output(m.With("ReduceMax", attrs{"keepdims": 0}, x, rows), m.With("ReduceSum", attrs{"keepdims": 0}, x, rows))
		}, tensors{f32(shape{2}, lowest, lowest), f32(shape{2}, 0, 0)}},
		"a Loop that never runs stacks nothing, in the shape of its elements": {func(m maker) {
			body := m.Sub(3, func(in []string) []string { return []string{in[1], m.Op("Neg", in[2]), in[2]} })
			m.Output(m.Node("Loop", attrs{"body": body}, 2, m.Feed(tensor.Scalar[int64](0)), "", m.Feed(f32(shape{2}, 1, 2)))...)
		}, tensors{f32(shape{2}, 1, 2), f32(shape{0, 2})}},
		"an input that is an output comes back as it was": {func(m maker) {
			x := m.Feed(f32(shape{2}, 1, 2))
			m.Output(m.With("Constant", attrs{"value": f32(shape{2}, 8, 9)}), x, m.Op("Neg", x))
		}, tensors{f32(shape{2}, 8, 9), f32(shape{2}, 1, 2), f32(shape{2}, -1, -2)}},
	} {
		t.Run(name, func(t *testing.T) {
			m := maker{graphtest.New(1)}
			c.build(m)
			requireResults(t, optimized(t, m.Builder, graphtest.On(cpu.New(1), 1)), m.Feeds, c.want)
		})
	}
}

func TestACacheMayGrowAndShrinkBetweenRuns(t *testing.T) {
	m := maker{graphtest.New(1)}
	past, fresh := m.Input(graphtest.Free{Name: "past"}, 1), m.Input(graphtest.Free{Name: "fresh"}, 1)
	cache := m.With("Concat", attrs{"axis": 0}, past, m.Op("Neg", fresh))
	m.Output(cache, m.Op("MatMul", fresh, m.Transpose(cache, 1, 0)))
	r := optimized(t, m.Builder, graphtest.On(cpu.New(1), 1))
	for range 2 {
		requireResults(t, r, tensors{f32(shape{0, 1}), f32(shape{2, 1}, 1, 2)}, tensors{f32(shape{2, 1}, -1, -2), f32(shape{2, 2}, -1, -2, -2, -4)})
		requireResults(t, r, tensors{f32(shape{2, 1}, -1, -2), f32(shape{1, 1}, 3)}, tensors{f32(shape{3, 1}, -1, -2, -3), f32(shape{1, 3}, -3, -6, -9)})
	}
}
