package optimize_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

func TestLoop(t *testing.T) {
	trips := func(b *builder, n int64) string { return feed(b, n) }
	flows(t, []flow{
		{"a carried shape that stays is kept", func(b *builder) names {
			step := b.Input(3)
			return repeat(b, names{trips(b, 3), "", b.Input(batch, 3)}, func(in names) names {
				return names{in[1], b.Op("Add", in[2], step), in[2], in[0]}
			})
		}, "Loop/4{Add}", "[batch, 3] [?, ?, 3] [?]"},
		{"a fixed count is the length of the stacks", func(b *builder) names {
			return repeat(b, names{fixed[int64](b, 3), fixed(b, true)}, func(in names) names { return names{in[1], in[0]} })
		}, "Loop/2{}", "[3]"},
		{"no trips", func(b *builder) names {
			return repeat(b, names{trips(b, 0), "", b.Input(2)}, func(in names) names { return names{in[1], b.Op("Neg", in[2]), in[2]} })
		}, "Loop/3{Neg}", "[2] [?, 2]"},
		{"a negative count", func(b *builder) names {
			return repeat(b, names{fixed[int64](b, -1), ""}, func(in names) names { return names{in[1], in[0]} })
		}, "Loop/2{}", "[?]"},
		{"a condition that is false from the start", func(b *builder) names {
			return repeat(b, names{fixed[int64](b, 3), feed(b, false)}, func(in names) names { return names{in[1], in[0]} })
		}, "Loop/2{}", "[?]"},
		{"the body stops a loop that has no condition", func(b *builder) names {
			return repeat(b, names{fixed[int64](b, 9), ""}, func(in names) names { return names{b.Op("Less", in[0], fixed[int64](b, 2)), in[0]} })
		}, "Loop/2{Less}", "[?]"},
		{"the body stops a loop that has no inputs", func(b *builder) names {
			return repeat(b, names{"", ""}, func(in names) names { return names{fixed(b, false), in[0]} })
		}, "Loop/2{}", "[?]"},
		{"carried values swap", func(b *builder) names {
			return repeat(b, names{trips(b, 3), "", b.Input(2, 3), b.Input(4, 3)}, func(in names) names { return names{in[1], in[3], in[2]} })
		}, "Loop/4{}", "[?, ?] [?, ?]"},
		{"a carried value grows along one axis", func(b *builder) names {
			return repeat(b, names{trips(b, 3), "", b.Input(1, batch)}, func(in names) names {
				return names{in[1], concat(b, in[2], in[2]), b.Op("Shape", in[2])}
			})
		}, "Loop/3{Concat Shape}", "[?, batch] [?, 2]"},
		{"a carried value changes its rank", func(b *builder) names {
			return repeat(b, names{trips(b, 3), "", b.Input(2)}, func(in names) names { return names{in[1], b.Op("Unsqueeze", in[2], b.Ints(0))} })
		}, "Loop/3{Unsqueeze}", "unranked"},
		{"a carried value that starts as a constant is none", func(b *builder) names {
			return repeat(b, names{trips(b, 3), "", b.Number(2)}, func(in names) names { return names{in[1], b.Op("Mul", in[2], in[2])} })
		}, "Loop/3{Mul}", "[]"},
		{"a loop that changes nothing goes", func(b *builder) names {
			return repeat(b, names{trips(b, 3), "", b.Input(batch)}, func(in names) names { return in[1:] })
		}, "", "[batch]"},
		{"a body that these shapes never run", func(b *builder) names {
			return repeat(b, names{trips(b, 0), "", b.Input(2)}, func(in names) names { return names{in[1], b.Op("Add", in[2], b.Weights(3))} })
		}, "Loop/4{Add}", "unranked"},
		{"loops nest, and read values two levels out", func(b *builder) names {
			x := b.Op("Exp", b.Input(2))
			return repeat(b, names{trips(b, 3), "", x}, func(outer names) names {
				return append(names{outer[1]}, repeat(b, names{outer[0], "", outer[2]}, func(in names) names {
					return names{in[1], b.Op("Add", b.Op("Mul", in[2], x), outer[2])}
				})...)
			})
		}, "Exp Loop/4{Loop/5{Mul Add}}", "[2]"},
		{"an input of the body hides an outer value", func(b *builder) names {
			x := b.Input(2)
			body := b.Sub(3, func(in names) names { return names{in[1], b.Op("Add", x, x)} })
			body.Inputs[2].Name = x
			return names{b.With("Loop", attrs{"body": body}, trips(b, 2), "", b.Input(3))}
		}, "Loop/3{Add}", "[3]"},
		{"the body declares its number a vector", func(b *builder) names {
			body := b.Sub(2, func(in names) names { return names{in[1], concat(b, in[0], in[0])} })
			body.Inputs[0].Ranked, body.Inputs[0].Axes = true, []graph.Axis{{Size: 1}}
			return names{b.With("Loop", attrs{"body": body}, b.Ints(3))}
		}, "Loop/2{Concat}", "[3, 2]"},
	})
}

func TestACarriedValueThatNeverChangesIsCaptured(t *testing.T) {
	// twice adds a Loop of two iterations, which its body could stop, and returns its outputs.
	twice := func(b *builder, carried names, body func(in names) names) names {
		return repeat(b, append(names{feed[int64](b, 2), ""}, carried...), func(in names) names {
			return append(names{b.Op("Less", in[0], fixed[int64](b, 5))}, body(in[2:])...)
		})
	}
	for name, c := range map[string]struct {
		build   func(b *builder) names
		want    string
		carried int
	}{
		"given back through an identity, and stacked": {func(b *builder) names {
			return twice(b, names{b.Input(2)}, func(in names) names { return names{b.Op("Identity", in[0]), in[0]} })
		}, "Loop/3{Less}", 0},
		"on both sides of one that changes": {func(b *builder) names {
			w := b.Input(3)
			return twice(b, names{b.Input(3), b.Input(3), b.Weights(3)}, func(in names) names {
				return names{in[0], b.Op("Sub", b.Op("Mul", in[1], in[0]), in[2]), in[2], b.Op("Add", in[1], w)}
			})
		}, "Loop/6{Less Mul Sub Add}", 1},
		"and dropped if nothing else reads it": {func(b *builder) names {
			return twice(b, names{b.Input(2), b.Input(3)}, func(in names) names { return names{in[0], b.Op("Neg", in[1])} })
		}, "Loop/3{Less Neg}", 1},
		"given back by an inner loop": {func(b *builder) names {
			return twice(b, names{b.Input(2)}, func(outer names) names {
				return twice(b, outer, func(in names) names { return names{in[0], b.Op("Neg", in[0])} })
			})
		}, "Loop/4{Less Loop/3{Less Neg}}", 0},
		"in a Scan": {func(b *builder) names {
			body := b.Sub(2, func(in names) names { return names{in[0], b.Op("Sub", in[0], in[1])} })
			return b.Node("Scan", attrs{"body": body, "num_scan_inputs": 1}, 2, b.Input(2), b.Input(3, 2))
		}, "Loop/4{Sub}", 0},

		"not two that swap": {func(b *builder) names {
			return twice(b, names{b.Input(2), b.Input(2)}, func(in names) names { return names{in[1], in[0]} })
		}, "Loop/4{Less}", 2},
		"not one that takes the value of an unchanged one": {func(b *builder) names {
			return twice(b, names{b.Input(2), b.Input(2)}, func(in names) names { return names{in[0], in[0]} })
		}, "Loop/4{Less}", 1},
		"not one that is given back only as a stack": {func(b *builder) names {
			return twice(b, names{b.Input(2)}, func(in names) names { return names{b.Op("Neg", in[0]), in[0]} })
		}, "Loop/3{Less Neg}", 1},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBuilder()
			b.Output(c.build(b)...)
			g, err := optimized(t, b)
			require.NoError(t, err)
			require.Equal(t, c.want, outline(g))
			assert.Equal(t, c.carried, g.Nodes[0].Control.Carried)
			graphtest.RequireClose(t, b.Want(t), b.Interpret(t, g, b.Feeds), 1e-6)
		})
	}
}

func TestLoopStopsOnlyIfItsConditionCanFail(t *testing.T) {
	for name, c := range map[string]struct {
		condition func(b *builder, own string) string
		stops     bool
	}{
		"its own input": {func(b *builder, own string) string { return b.Op("Identity", own) }, false},
		"always true":   {func(b *builder, _ string) string { return b.Op("Not", fixed(b, false)) }, false},
		"always false":  {func(b *builder, _ string) string { return fixed(b, false) }, true},
		"captured":      {func(b *builder, _ string) string { return feed(b, true) }, true},
	} {
		b := newBuilder()
		b.Output(repeat(b, names{feed[int64](b, 2), ""}, func(in names) names { return names{c.condition(b, in[1]), in[0]} })...)
		g, err := optimized(t, b)
		require.NoError(t, err)
		assert.Equal(t, c.stops, g.Nodes[0].Control.Stops, name)
	}
}

func TestAnEmptyStackTakesInferredAndThenDeclaredSizes(t *testing.T) {
	declared := []graph.Axis{{Size: 7}, {Size: graph.Free}, {Size: 9}}
	for want, c := range map[string]struct {
		op       graph.Op
		declared []graph.Axis
	}{
		"[0, 0, 0, 3]": {"Neg", nil},
		"[0, 7, 0, 3]": {"Neg", declared},
		"[0, 7, 0, 9]": {"Squeeze", declared},
		"[0]":          {"Squeeze", nil},
	} {
		b := newBuilder()
		body := b.Sub(2, func(in names) names { return names{in[1], b.Op(c.op, b.Input(batch, length, 3))} })
		body.Outputs[1].Ranked, body.Outputs[1].Axes = c.declared != nil, c.declared
		b.Output(b.With("Loop", attrs{"body": body}, feed[int64](b, 0)))
		g, err := optimized(t, b)
		require.NoError(t, err)
		assert.Equal(t, want, g.Nodes[0].Control.Empty[0].String())
	}
}

func TestLoopRefuses(t *testing.T) {
	same := func(in names) names { return in[1:] }
	refuses(t, []refusal{
		{"its trip count is int32, expected int64", false, func(b *builder) names { return repeat(b, names{feed[int32](b, 1), "", b.Input()}, same) }},
		{"its condition is float32, expected bool", false, func(b *builder) names { return repeat(b, names{"", b.Input(), b.Input()}, same) }},
		{"one of the inputs for its body is missing", false, func(b *builder) names { return repeat(b, names{"", "", "", b.Input()}, same) }},
		{"its body's condition is int64, expected bool", false, func(b *builder) names {
			return repeat(b, names{"", ""}, func(in names) names { return in })
		}},
		{"carried value 0 starts as float32, and its body makes it int64", false, func(b *builder) names {
			return repeat(b, names{"", "", b.Input()}, func(in names) names { return names{in[1], in[0]} })
		}},
		{"its body has 3 inputs, expected 2", false, func(b *builder) names { return names{b.With("Loop", attrs{"body": b.Sub(3, same)})} }},
		{"its body has 1 outputs, expected at least 2", false, func(b *builder) names { return names{b.With("Loop", attrs{"body": b.Sub(2, same)})} }},
		{`attribute "body" is missing`, false, func(b *builder) names { return names{b.Op("Loop")} }},
	})
}

// accumulate adds a Scan that gives the sum of all slices of the sequences, and the sums so far.
func accumulate(b *builder, a attrs, sequences ...string) names {
	body := b.Sub(1+len(sequences), func(in names) names { sum := b.Op("Sum", in...); return names{sum, sum} })
	if a["num_scan_inputs"] == nil {
		a = a.With("num_scan_inputs", len(sequences))
	}
	return b.Node("Scan", a.With("body", body), 2, append(names{b.Input(2, 3)}, sequences...)...)
}

func TestScan(t *testing.T) {
	flows(t, []flow{
		{"forwards along first axes", func(b *builder) names { return accumulate(b, nil, b.Input(length, 2, 3)) },
			"Loop/4{Sum}", "[2, 3] [length, 2, 3]"},
		{"no slices", func(b *builder) names { return accumulate(b, attrs{"scan_output_axes": []int{1}}, b.Input(0, 2, 3)) },
			"Loop/4{Sum} Transpose", "[2, 3] [2, 0, 3]"},
		{"other axes", func(b *builder) names {
			return accumulate(b, attrs{"scan_input_axes": []int{1, -1}, "scan_output_axes": []int{-1}}, b.Input(2, 4, 3), b.Input(2, 3, 4))
		}, "Transpose Transpose Loop/5{Sum} Transpose", "[2, 3] [2, 3, 4]"},
		{"backwards", func(b *builder) names {
			return accumulate(b, attrs{"scan_input_directions": []int{0, 1}, "scan_output_directions": []int{1}}, b.Input(length, 3), b.Input(length, 2, 1))
		}, "Slice Loop/5{Sum} Slice", "[2, 3] [length, 2, 3]"},
		{"backwards along other axes", func(b *builder) names {
			return accumulate(b, attrs{
				"scan_input_axes": []int{2}, "scan_input_directions": []int{1}, "scan_output_axes": []int{1}, "scan_output_directions": []int{1},
			}, b.Input(2, 3, 4))
		}, "Transpose Slice Loop/4{Sum} Slice Transpose", "[2, 3] [2, 4, 3]"},
		{"a rank that only the body declares", func(b *builder) names {
			scale := b.Input(2)
			body := b.Sub(1, func(in names) names { return names{b.Op("Mul", in[0], scale)} })
			body.Inputs[0].Ranked, body.Inputs[0].Axes = true, []graph.Axis{{Size: 2}}
			return names{b.With("Scan", attrs{"body": body, "num_scan_inputs": 1, "scan_input_axes": []int{1}}, b.Op("Squeeze", b.Input(batch, 4)))}
		}, "Squeeze Transpose Loop/4{Mul}", "[?, 2]"},
	})
}

func TestScanRefuses(t *testing.T) {
	with := func(a attrs) func(b *builder) names {
		return func(b *builder) names { return accumulate(b, a, b.Input(4, 3)) }
	}
	refuses(t, []refusal{
		{"its body has 2 inputs, expected 1", false, func(b *builder) names { b.Version = 8; return with(nil)(b) }},
		{`attribute "directions" is not supported`, true, with(attrs{"directions": []int{1}})},
		{`"num_scan_inputs" is 3, expected 1 to 2`, false, with(attrs{"num_scan_inputs": 3})},
		{`"scan_input_axes" has 2 elements, expected 1`, false, with(attrs{"scan_input_axes": []int{0, 0}})},
		{`"scan_output_directions" has 2, expected 0 or 1`, false, with(attrs{"scan_output_directions": []int{2}})},
		{"axis 3 is out of range for rank 3", false, with(attrs{"scan_output_axes": []int{3}})},
		{"axis 0 is out of range for rank 0", false, func(b *builder) names { return accumulate(b, nil, b.Feed(tensor.Scalar[float32](1))) }},
		{"it scans sequences of lengths 4 and 5", false, func(b *builder) names { return accumulate(b, nil, b.Input(4, 3), b.Input(5, 3)) }},
		{"a value whose rank the model does not tell", true, func(b *builder) names {
			return accumulate(b, attrs{"scan_input_axes": []int{1}}, b.Op("Squeeze", b.Input(batch, 4)))
		}},
	})
}
