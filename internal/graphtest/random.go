package graphtest

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// side is the size of every axis but the first, so that any value fits any operator.
const side = 5

// Generated is a random graph of values of the shape [n, side, side, side]. It mixes what rewrites
// look for with what nearly is, fixed shapes with late ones, and branches with control flow.
type Generated struct {
	*Builder
	lateShape, trips string
	flags            [2]string
	// encoded says that it has sequences and strings too. All after those is late, so most graphs have none.
	encoded bool
}

// RandomGraph returns the graph of a seed.
func RandomGraph(seed uint64) Generated {
	b, batch := New(seed), Free{Name: "n", Size: 1}
	values := []string{b.Input(batch, side, side, side), b.Input(batch, side, side, side)}
	g := Generated{b, b.Feed(tensor.Vector[int64](-1, side, side, side)), b.Feed(tensor.Scalar[int64](0)),
		[2]string{b.Feed(tensor.Scalar(false)), b.Feed(tensor.Scalar(false))}, seed%4 == 3}
	b.Output(g.extend(values, 5+b.Rand.IntN(30), 0)...)
	return g
}

// Batch returns new inputs for a batch of the given size.
func (g Generated) Batch(n int) []*tensor.Tensor {
	return []*tensor.Tensor{
		g.Random(n, side, side, side), g.Random(n, side, side, side), g.Feeds[2],
		tensor.Scalar(g.Rand.Int64N(4)), tensor.Scalar(g.Rand.IntN(2) == 0), tensor.Scalar(g.Rand.IntN(2) == 0),
	}
}

// extend adds nodes that read any earlier values, and returns the last value and two others.
func (g Generated) extend(values []string, nodes, depth int) []string {
	b := g.Builder
	one := func(choices ...graph.Op) graph.Op { return choices[b.Rand.IntN(len(choices))] }
	value := func() string { return values[max(b.Rand.IntN(len(values)), len(values)-1-b.Rand.IntN(2)*len(values))] }
	small := func(shape ...int) string { return b.Op("Mul", b.Weights(shape...), b.Number(0.2)) }
	operand := func() string {
		return small([][]int{{}, {side}, {side, 1}, {side, 1, 1}, {1, side, 1, 1}, {side, side, side}}[b.Rand.IntN(6)]...)
	}
	same := graph.Attrs{"kernel_shape": []int{3, 3}, "pads": []int{1, 1, 1, 1}}
	// Bodies may read every value that is in scope here.
	inner := func(extra ...string) string {
		return g.extend(slices.Concat(values, extra), 1+b.Rand.IntN(4), depth+1)[0]
	}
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
		func() string { return b.Op("Reshape", value(), g.lateShape) },
		func() string {
			axis := graph.Attrs{"axis": 1 + b.Rand.IntN(3)}
			return b.Node("Split", axis.With("num_outputs", 2), 2, b.With("Concat", axis, value(), value()))[b.Rand.IntN(2)]
		},
		func() string {
			return b.Op("Add", value(), b.Op("ReduceMean", b.With("Cast", graph.Attrs{"to": 1}, b.Op("Sign", b.Op("Size", b.Op("NonZero", value()))))))
		},
		func() string {
			branch := func() *graph.Def { return b.Sub(0, func([]string) []string { return []string{inner()} }) }
			return b.With("If", graph.Attrs{"then_branch": branch(), "else_branch": branch()}, g.flags[b.Rand.IntN(2)])
		},
		func() string {
			body := b.Sub(4, func(in []string) []string { return []string{in[1], in[3], b.Op("Tanh", inner(in[2], in[3]))} })
			return b.Node("Loop", graph.Attrs{"body": body}, 2, g.trips, "", value(), value())[b.Rand.IntN(2)]
		},
	}
	if depth == 2 {
		steps = steps[:len(steps)-2]
	}
	if g.encoded && depth < 2 {
		steps = append(steps, g.encodedSteps(value, inner)...)
	}
	for range nodes {
		values = append(values, steps[b.Rand.IntN(len(steps))]())
	}
	return []string{values[len(values)-1], value(), value()}
}

// encodedSteps returns the steps that go by way of sequences and strings.
func (g Generated) encodedSteps(value func() string, inner func(extra ...string) string) []func() string {
	b := g.Builder
	position := func() string { return []string{g.trips, b.Const(tensor.Scalar(b.Rand.Int64N(8) - 4))}[b.Rand.IntN(2)] }
	return []func() string{
		func() string {
			axis := graph.Attrs{"axis": 1 + b.Rand.IntN(3)}
			parts := b.With("SplitToSequence", axis.With("keepdims", 0), value())
			parts = b.Op("SequenceInsert", b.Op("SequenceErase", parts, position()), b.Op("SequenceAt", parts, position()), position())
			return b.With("ConcatFromSequence", axis.With("new_axis", 1), parts)
		},
		func() string {
			words := b.Const(Strings(tensor.Shape{side}, "a", "", "a", "bc", ""))
			chosen := b.Op("Where", b.Op("Less", b.Op("Size", value()), b.Ints(200)), words, b.Op("Gather", words, g.trips))
			return b.Op("Where", b.Op("Equal", chosen, words), value(), value())
		},
		func() string {
			body := b.Sub(3, func(in []string) []string { return []string{in[1], b.Op("SequenceInsert", in[2], inner())} })
			list := b.With("Loop", graph.Attrs{"body": body}, g.trips, "", b.Op("SequenceConstruct", value()))
			body = b.Sub(1, func(in []string) []string { return []string{b.Op("Tanh", inner(in[0]))} })
			return b.Op("SequenceAt", b.With("SequenceMap", graph.Attrs{"body": body}, list), g.trips)
		},
	}
}
