package optimize_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/tensor"
)

// fork adds an If of two outputs, whose second branch gives x for both.
func fork(b *builder, condition, x string, yes func() names) names {
	return b.Node("If", attrs{
		"then_branch": b.Sub(0, func(names) names { return yes() }),
		"else_branch": b.Sub(0, func(names) names { return names{x, x} }),
	}, 2, condition)
}

func TestUnreadOutputsOfControlFlowGo(t *testing.T) {
	// pair's second output alone needs a node before the If.
	pair := func(b *builder) names {
		x := b.Input(3)
		y := b.Op("Exp", x)
		return fork(b, feed(b, true), x, func() names { return names{b.Op("Neg", x), b.Op("Abs", y)} })
	}
	stacks := func(b *builder) names {
		y := b.Op("Exp", b.Input(4))
		return repeat(b, names{feed[int64](b, 3), "", b.Input(2)}, func(in names) names {
			return names{b.Op("Less", in[0], fixed[int64](b, 1)), b.Op("Neg", in[2]), b.Op("Abs", y), b.Op("Relu", in[2])}
		})
	}
	flows(t, []flow{
		{"an output of If, and what only it captured", func(b *builder) names { return pair(b)[:1] }, "If/2{Neg}{}", "[3]"},
		{"the first output, where each branch reads another value", func(b *builder) names { return pair(b)[1:] }, "Exp If/3{Abs}{}", "[3]"},
		{"an output whose reader is folded away", func(b *builder) names {
			out := pair(b)
			return names{b.Op("Reshape", out[0], b.Op("Shape", out[1]))}
		}, "If/2{Neg}{}", "[3]"},
		{"an output that only a branch never taken reads", func(b *builder) names {
			out := pair(b)
			return names{choose(b, fixed(b, true), just(out[0]), just(out[1]))}
		}, "If/2{Neg}{}", "[3]"},
		{"an output of a function that is written out", func(b *builder) names {
			b.Function("Pair", 2, func(in names) names {
				return fork(b, in[0], in[1], func() names { return names{b.Op("Neg", in[1]), b.Op("Abs", in[1])} })
			})
			return b.Node("Pair", nil, 2, feed(b, true), b.Input(3))[1:]
		}, "If/2{Abs}{}", "[3]"},
		{"outputs all along a chain", func(b *builder) names {
			c, out := feed(b, true), names{b.Input(3), b.Input(3)}
			for range 40 {
				out = fork(b, c, out[0], func() names { return names{b.Op("Neg", out[0]), b.Op("Abs", out[1])} })
			}
			return out[:1]
		}, strings.TrimSpace(strings.Repeat("If/2{Neg}{} ", 40)), "[3]"},
		{"outputs at every depth", func(b *builder) names {
			c, x, y := feed(b, true), b.Input(3), b.Input(3)
			var level func(depth int) names
			level = func(depth int) names {
				if depth == 0 {
					return names{b.Op("Neg", x), b.Op("Abs", y)}
				}
				return fork(b, c, x, func() names { return level(depth - 1) })
			}
			return level(40)[:1]
		}, strings.Repeat("If/3{", 39) + "If/2{Neg}{}" + strings.Repeat("}{}", 39), "[3]"},
		{"a stack, and what only it captured", func(b *builder) names { return stacks(b)[2:] }, "Loop/3{Less Neg Relu}", "[?, 2]"},
		{"all stacks", func(b *builder) names { return stacks(b)[:1] }, "Loop/3{Less Neg}", "[2]"},
		{"a stack of a Scan, and its rearranging", func(b *builder) names {
			return accumulate(b, attrs{"scan_output_axes": []int{1}}, b.Input(4, 2, 3))[:1]
		}, "Loop/4{Sum}", "[2, 3]"},
		{"an output of an If that only feeds a stack", func(b *builder) names {
			c := feed(b, true)
			return repeat(b, names{feed[int64](b, 3), "", b.Input(2)}, func(in names) names {
				return append(names{in[1]}, fork(b, c, in[2], func() names { return names{b.Op("Neg", in[2]), b.Op("Abs", in[2])} })...)
			})[:1]
		}, "Loop/4{If/2{Neg}{}}", "[2]"},

		{"not outputs that are read", pair, "Exp If/3{Neg Abs}{}", "[3] [3]"},
		{"not stacks that are read", stacks, "Exp Loop/4{Less Neg Abs Relu}", "[2] [?, 4] [?, 2]"},
		{"not a sequence that only counts the iterations", func(b *builder) names {
			body := b.Sub(2, func(in names) names { return names{b.Op("Neg", in[0]), b.Op("Abs", in[1])} })
			return b.Node("Scan", attrs{"body": body, "num_scan_inputs": 1}, 2, b.Input(2), b.Input(3, 4))[:1]
		}, "Loop/4{Neg}", "[2]"},
	})
}

func TestAStackThatStaysKeepsItsEmptyShape(t *testing.T) {
	b := newBuilder()
	b.Output(repeat(b, names{feed[int64](b, 0), ""}, func(in names) names { return names{in[1], b.Input(2), b.Input(3), b.Input(4)} })[1])
	g, err := optimized(t, b)
	require.NoError(t, err)
	assert.Equal(t, []tensor.Shape{{0, 3}}, g.Nodes[0].Control.Empty)
}
