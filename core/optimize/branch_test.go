package optimize_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func TestIf(t *testing.T) {
	flows(t, []flow{
		{"both branches take all that is captured", func(b *builder) names {
			x, y := b.Input(batch, 3), b.Input(batch, 4)
			return names{choose(b, feed(b, false), apply(b, "Neg", x), apply(b, "Abs", y))}
		}, "If/3{Neg}{Abs}", "[batch, ?]"},
		{"branches of different ranks", func(b *builder) names {
			return names{choose(b, feed(b, true), just(b.Input(3)), just(b.Weights(1, 3)))}
		}, "If/2{}{}", "unranked"},
		{"constants and fixed sizes are not inputs, and fold", func(b *builder) names {
			x, w := b.Input(3), b.Ints(2)
			return names{choose(b, feed(b, true), apply(b, "Shape", x), apply(b, "Neg", w))}
		}, "If/1{}{}", "[1]"},
		{"a value is captured from two levels out", func(b *builder) names {
			c, x := feed(b, true), b.Op("Exp", b.Input(3))
			return names{choose(b, c, func() string { return choose(b, c, apply(b, "Neg", x), just(x)) }, just(b.Weights(3)))}
		}, "Exp If/3{If/2{Neg}{}}{}", "[3]"},
		{"a captured value may be defined later", func(b *builder) names {
			y := choose(b, feed(b, true), just("n1.0"), just("n1.0"))
			b.Op("Exp", b.Input(3))
			return names{y}
		}, "Exp If/2{}{}", "[3]"},
		{"a branch's own value hides an outer one from it alone", func(b *builder) names {
			x := b.Input(3)
			yes, no := branch(b, apply(b, "Neg", x)), branch(b, apply(b, "Abs", x))
			yes.Constants[x] = b.Random(3)
			return names{b.With("If", attrs{"then_branch": yes, "else_branch": no}, feed(b, true))}
		}, "If/2{}{Abs}", "[3]"},
		{"a constant condition inlines its branch, and never links the other", func(b *builder) names {
			x := b.Input(3)
			return names{b.Op("Mul", x, choose(b, fixed(b, false), apply(b, "Warp", x), apply(b, "Sigmoid", x)))}
		}, "Swish", "[3]"},
		{"a condition on a fixed size is constant", func(b *builder) names {
			x := b.Input(batch, 3)
			return names{choose(b, b.Op("Equal", size(b, x, 1), b.Ints(3)), apply(b, "Neg", x), apply(b, "Squeeze", x, b.Ints(1)))}
		}, "Neg", "[batch, 3]"},
		{"a branch that these shapes never take", func(b *builder) names {
			x := b.Input(2, 3)
			return names{choose(b, feed(b, true), apply(b, "Neg", x), apply(b, "Squeeze", x, b.Ints(1)))}
		}, "If/3{Neg}{Squeeze}", "unranked"},
		{"a branch that these sizes, once folded, never take", func(b *builder) names {
			sizes := b.Op("Shape", b.Input(2, 3))
			return names{choose(b, feed(b, true), just(sizes), apply(b, "Gather", sizes, b.Ints(2)))}
		}, "If/3{}{Gather}", "unranked"},
	})
}

func TestIfRefuses(t *testing.T) {
	with := func(change func(b *builder, a attrs) (condition string)) func(b *builder) names {
		return func(b *builder) names {
			a := attrs{"then_branch": branch(b, just(b.Input(1))), "else_branch": branch(b, just(b.Input(1)))}
			return names{b.With("If", a, change(b, a))}
		}
	}
	otherwise := func(build func(b *builder) any) func(b *builder) names {
		return with(func(b *builder, a attrs) string { a["else_branch"] = build(b); return feed(b, true) })
	}
	refuses(t, []refusal{
		{"it has 0 inputs, expected a condition", false, with(func(*builder, attrs) string { return "" })},
		{"its condition is float32, expected bool", false, with(func(b *builder, _ attrs) string { return b.Number(1) })},
		{`attribute "else_branch" is missing`, false, otherwise(func(*builder) any { return nil })},
		{`attribute "else_branch" must be a graph`, false, otherwise(func(*builder) any { return 1 })},
		{"else_branch has 0 inputs and 0 outputs, expected 0 and 1", false, otherwise(func(*builder) any { return &graph.Def{} })},
		{"output 0 is float32 in one branch and int64 in the other", false, otherwise(func(b *builder) any { return branch(b, just(b.Ints(1))) })},
		{`node "n1" (If): else_branch: node "n0" (Add): input 1 (B) is int8`, false, otherwise(func(b *builder) any {
			return branch(b, apply(b, "Add", b.Input(1), b.Feed(tensor.Vector[int8](1))))
		})},
		{`it has a graph that reads "in0" from outside`, true, func(b *builder) names {
			x := b.Input(1)
			return names{b.With("Echo", attrs{"body": branch(b, just(x))}, x)}
		}},
	})
}
