package tests

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu"
	"github.com/plait-runtime/plait/internal/graphtest"
)

// side is the size of every axis but the first, so that any value fits any operator.
const side = 5

// randomGraph adds nodes that read any earlier values, all of shape [n, side, side, side].
// It mixes what rewrites look for with what nearly is, and fixed shapes with late ones.
func randomGraph(b *graphtest.Builder) {
	batch := graphtest.Free{Name: "n", Size: 1}
	values := []string{b.Input(batch, side, side, side), b.Input(batch, side, side, side)}
	lateShape := b.Feed(tensor.Vector[int64](-1, side, side, side))
	one := func(choices ...graph.Op) graph.Op { return choices[b.Rand.IntN(len(choices))] }
	value := func() string { return values[max(b.Rand.IntN(len(values)), len(values)-1-b.Rand.IntN(2)*len(values))] }
	small := func(shape ...int) string { return b.Op("Mul", b.Weights(shape...), b.Number(0.2)) }
	operand := func() string {
		return small([][]int{{}, {side}, {side, 1}, {side, 1, 1}, {1, side, 1, 1}, {side, side, side}}[b.Rand.IntN(6)]...)
	}
	same := graph.Attrs{"kernel_shape": []int{3, 3}, "pads": []int{1, 1, 1, 1}}
	steps := []func() string{
		func() string { return b.Op(one("Relu", "Tanh", "Sigmoid", "Neg", "Gelu", "Identity", "Sin"), value()) },
		func() string { return b.Op(one("Add", "Add", "Sub", "Max"), value(), value()) },
		func() string { return b.Op(one("Add", "Mul", "Sub"), value(), operand()) },
		func() string { return b.Op(one("Add", "Mul"), operand(), value()) },
		func() string { x := value(); return b.Op("Mul", x, b.Op("Sigmoid", x)) },
		func() string { return b.Op("Conv", value(), small(side, side, 1, 1)) },
		func() string { return b.With("Conv", same, value(), small(side, side, 3, 3), small(side)) },
		func() string { return b.With("Conv", same.With("group", side), value(), small(side, 1, 3, 3)) },
		func() string { return b.With(one("MaxPool", "AveragePool"), same, value()) },
		func() string { return b.Op("Add", value(), b.Op(one("GlobalAveragePool", "GlobalMaxPool"), value())) },
		func() string { return b.Op("MatMul", value(), small(side, side)) },
		func() string { return b.Op("MatMul", value(), b.Op("Softmax", value())) },
		func() string { return b.With("Softmax", graph.Attrs{"axis": 1 + b.Rand.IntN(3)}, value()) },
		func() string {
			return b.With("LayerNormalization", graph.Attrs{"epsilon": float32(1)}, value(), small(side))
		},
		func() string { p := b.Rand.Perm(3); return b.Transpose(value(), 0, p[0]+1, p[1]+1, p[2]+1) },
		func() string { return b.Op("Reshape", b.Op("Flatten", value()), b.Op("Shape", value())) },
		func() string { return b.Op("Reshape", value(), lateShape) },
		func() string {
			axis := graph.Attrs{"axis": 1 + b.Rand.IntN(3)}
			return b.Node("Split", axis.With("num_outputs", 2), 2, b.With("Concat", axis, value(), value()))[b.Rand.IntN(2)]
		},
	}
	for range 5 + b.Rand.IntN(30) {
		values = append(values, steps[b.Rand.IntN(len(steps))]())
	}
	b.Output(values[len(values)-1], value(), value())
}

func TestRandomGraphsGiveTheResultsOfThePlainInterpreter(t *testing.T) {
	for seed := range uint64(500) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			b := graphtest.New(seed)
			randomGraph(b)
			var folded device.Region
			plain, g := b.Graph(t), b.Link(t)
			require.NoError(t, b.Scope().Run(g, &folded))
			runner := graphtest.On(cpu.New(2), 2).Runner(t, g)
			folded.Free()
			for _, n := range []int{1, 3, 0, 1} {
				feeds := slices.Concat([]*tensor.Tensor{b.Random(n, side, side, side), b.Random(n, side, side, side)}, b.Feeds[2:])
				graphtest.RequireClose(t, graphtest.Interpret(t, plain, feeds), runner.Results(t, feeds...), 1e-5)
			}
		})
	}
}
