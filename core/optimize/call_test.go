package optimize_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

// define defines a function of one input and one output.
func define(b *builder, op graph.Op, build func(x string) string) *graph.Function {
	b.Function(op, 1, func(in names) names { return names{build(in[0])} })
	return b.Functions[graph.FunctionName{Op: op}]
}

func less(b *builder, n string, by int64) string {
	return b.Op("Sub", n, b.Op("CastLike", fixed(b, by), n))
}

// countdown returns base if n is below 1, and else what recurse makes of n - 1.
func countdown(b *builder, n string, base func() string, recurse func(m string) string) string {
	return choose(b, b.Op("Less", n, b.Op("CastLike", fixed[int64](b, 1), n)), base, func() string { return recurse(less(b, n, 1)) })
}

func defineFib(b *builder) {
	define(b, "Fib", func(n string) string {
		return countdown(b, less(b, n, 1), just(n), func(m string) string { return b.Op("Add", b.Op("Fib", m), b.Op("Fib", less(b, n, 1))) })
	})
}

func TestCalls(t *testing.T) {
	leaky := func(b *builder, x string) string {
		return b.With("LeakyRelu", attrs{"alpha": graph.Reference("slope")}, x)
	}
	flows(t, []flow{
		{"a call optimizes as if written out", func(b *builder) names {
			define(b, "Inner", func(x string) string { return b.Op("Sigmoid", x) })
			define(b, "Outer", func(x string) string { return b.Op("Inner", x) })
			x := b.Input(batch)
			return names{b.Op("Mul", x, b.Op("Outer", x)), b.Op("Outer", b.Weights(2))}
		}, "Swish", "[batch] [2]"},
		{"a function gives its input back", func(b *builder) names {
			define(b, "Same", func(x string) string { return x })
			return names{b.Op("Same", b.Input(2)), b.Op("Same", b.Ints(1))}
		}, "", "[2] [1]"},
		{"an attribute is the call's, the default, or absent", func(b *builder) names {
			define(b, "Bare", func(x string) string { return leaky(b, x) })
			define(b, "Leak", func(x string) string { return leaky(b, x) }).Defaults = attrs{"slope": float32(3)}
			x := b.Input(9)
			return names{b.With("Leak", attrs{"slope": float32(2)}, x), b.Op("Leak", x), b.Op("Bare", x)}
		}, "LeakyRelu LeakyRelu LeakyRelu", "[9] [9] [9]"},
		{"an attribute passes through a call into a branch", func(b *builder) names {
			define(b, "Leak", func(x string) string {
				return choose(b, b.Op("Less", b.Op("ReduceMin", x), b.Number(0)), func() string { return leaky(b, x) }, just(x))
			})
			define(b, "Outer", func(x string) string { return b.With("Leak", attrs{"slope": graph.Reference("gain")}, x) })
			return names{b.With("Outer", attrs{"gain": float32(2)}, b.Input(9))}
		}, "ReduceMin Less If/2{LeakyRelu}{}", "[9]"},
		{"inputs and outputs are left out, also for a branch", func(b *builder) names {
			b.Function("Bound", 4, func(in names) names {
				return names{b.Op("Neg", in[2]), choose(b, in[0], apply(b, "Clip", in[1], in[2], in[3]), just(in[1])), b.Op("Abs", in[3])}
			})
			y := b.Node("Bound", nil, 2, feed(b, true), b.Input(9), "", b.Number(0))[1]
			b.Def.Nodes[0].Outputs[0] = ""
			return names{y, b.Op("Bound", feed(b, true), b.Input(9), b.Input())}
		}, "If/2{Clip}{} Neg", "[9] []"},
		{"an overload is another function", func(b *builder) names {
			b.Functions[graph.FunctionName{Op: "F", Overload: "abs"}] = define(b, "F", func(x string) string { return b.Op("Abs", x) })
			define(b, "F", func(x string) string { return b.Op("Neg", x) })
			y := b.Op("F", b.Op("F", b.Input(3)))
			b.Def.Nodes[0].Overload = "abs"
			return names{y}
		}, "Abs Neg", "[3]"},
		{"an operator wins over a function", func(b *builder) names {
			define(b, "Abs", func(x string) string { return b.Op("Neg", x) })
			define(b, "Echo", func(x string) string { return b.Op("Neg", x) })
			return names{b.Op("Echo", b.Op("Abs", b.Input(3)))}
		}, "Abs Echo", "untyped"},
		{"a function recurses", func(b *builder) names { defineFib(b); return names{b.Op("Fib", feed[int64](b, 7))} },
			"Call(Fib)", "unranked"},
		{"functions call each other, and give another type than they take", func(b *builder) names {
			define(b, "Even", func(n string) string {
				return countdown(b, n, just(fixed(b, true)), func(m string) string { return b.Op("Odd", m) })
			})
			define(b, "Odd", func(n string) string {
				return countdown(b, n, just(fixed(b, false)), func(m string) string { return b.Op("Even", m) })
			})
			return names{b.Op("Even", feed[int64](b, 7))}
		}, "Call(Even)", "unranked"},
		{"only one of two functions has a way out", func(b *builder) names {
			define(b, "Twice", func(n string) string { return b.Op("Add", b.Op("Count", n), b.Op("Count", n)) })
			define(b, "Count", func(n string) string {
				return countdown(b, n, just(b.Number(1)), func(m string) string { return b.Op("Twice", m) })
			})
			return names{b.Op("Twice", feed[int64](b, 3))}
		}, "Call(Twice)", "unranked"},
		{"each depth of a recursion has its own shapes", func(b *builder) names {
			b.Function("Grow", 2, func(in names) names {
				return names{countdown(b, in[0], just(in[1]), func(m string) string { return b.Op("Grow", m, concat(b, in[1], in[1])) })}
			})
			return names{b.Op("Grow", feed[int64](b, 3), b.Input(1))}
		}, "Call(Grow)", "unranked"},
		{"a function that only leads to a cycle is written out", func(b *builder) names {
			defineFib(b)
			define(b, "Outer", func(n string) string { return b.Op("Neg", b.Op("Fib", n)) })
			return names{b.Op("Outer", feed[int64](b, 5))}
		}, "Call(Fib) Neg", "unranked"},
		{"two paths to one function are no cycle", func(b *builder) names {
			define(b, "Leaf", func(x string) string { return b.Op("Neg", x) })
			define(b, "Middle", func(x string) string { return b.Op("Leaf", x) })
			define(b, "Top", func(x string) string { return b.Op("Middle", b.Op("Leaf", x)) })
			return names{b.Op("Top", b.Input(2))}
		}, "Neg Neg", "[2]"},
	})
}

func TestRecursiveCallsShareABodyForEachTypeAndAttribute(t *testing.T) {
	b := newBuilder()
	defineFib(b)
	define(b, "End", func(n string) string {
		return countdown(b, n,
			func() string { return b.With("Constant", attrs{"value_int": graph.Reference("end")}) },
			func(m string) string { return b.With("End", attrs{"end": graph.Reference("end")}, m) })
	})
	b.Output(b.Op("Fib", feed[int64](b, 10)), b.Op("Fib", fixed[int64](b, 6)), b.Op("Fib", feed[float32](b, 5)))
	b.Output(b.With("End", attrs{"end": 4}, feed[int64](b, 3)), b.With("End", attrs{"end": 5}, feed[int64](b, 3)))
	g, err := optimized(t, b)
	require.NoError(t, err)

	var want []tensor.Tensor
	for _, result := range []*tensor.Tensor{
		tensor.Scalar[int64](55), tensor.Scalar[int64](8), tensor.Scalar[float32](5), tensor.Scalar[int64](4), tensor.Scalar[int64](5),
	} {
		want = append(want, *result)
	}
	graphtest.RequireClose(t, want, b.Want(t), 0)
	graphtest.RequireClose(t, want, graphtest.Interpret(t, g, b.Feeds), 0)

	assert.Len(t, calledBodies(g), 4)
}

// calledBodies returns the bodies of all the calls that a graph leads to.
func calledBodies(g *graph.Graph) (called []*graph.Body) {
	seen := map[*graph.Body]bool{}
	for queue := []*graph.Graph{g}; len(queue) > 0; queue = queue[1:] {
		for _, n := range queue[0].Nodes {
			if n.Control == nil || seen[n.Control.Bodies[0]] {
				continue
			}
			for _, body := range n.Control.Bodies {
				seen[body], queue = true, append(queue, body.Graph)
			}
			if n.Op == graph.OpCall {
				called = append(called, n.Control.Bodies[0])
			}
		}
	}
	return called
}

func TestEachFunctionOnACycleHasOneBody(t *testing.T) {
	const count = 40
	f := func(i int) graph.Op { return graph.Op(fmt.Sprint("F", i%count)) }
	for name, build := range map[string]func(b *builder, i int, n string) string{
		"all call all": func(b *builder, i int, n string) string {
			return countdown(b, n, just(n), func(m string) string {
				for j := range count {
					m = b.Op(f(i+1+j), m)
				}
				return m
			})
		},
		"many paths lead back to the only way out": func(b *builder, i int, n string) string {
			if i == 0 {
				return countdown(b, n, just(n), func(m string) string { return b.Op(f(1), m) })
			}
			return countdown(b, n, apply(b, f(i+1), n), func(m string) string { return b.Op(f(min(i+2, count)), m) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBuilder()
			for i := range count {
				define(b, f(i), func(n string) string { return build(b, i, n) })
			}
			b.Output(b.Op(f(0), feed[int64](b, 2)))
			g, err := optimized(t, b)
			require.NoError(t, err)
			called := calledBodies(g)
			assert.Len(t, called, count)
			for _, body := range called {
				assert.Equal(t, 1, strings.Count(outline(body.Graph), "If"), body.Name)
			}
			graphtest.RequireClose(t, b.Want(t), b.Interpret(t, g, b.Feeds), 0)
		})
	}
}

func TestACycleMayPassThroughADefault(t *testing.T) {
	b := newBuilder()
	var again *graph.Def
	define(b, "F", func(n string) string {
		again = branch(b, func() string { return b.Op("F", less(b, n, 1)) })
		return b.With("If", attrs{"then_branch": branch(b, just(n)), "else_branch": graph.Reference("again")}, b.Op("Less", n, fixed[int64](b, 1)))
	}).Defaults = attrs{"again": again}
	b.Output(b.Op("F", feed[int64](b, 3)))
	g, err := optimized(t, b)
	require.NoError(t, err)
	assert.Equal(t, "Call(F)", outline(g))
	graphtest.RequireClose(t, []tensor.Tensor{*tensor.Scalar[int64](0)}, b.Interpret(t, g, b.Feeds), 0)
}

func TestCallsRefuse(t *testing.T) {
	// chain defines functions of which each calls the one before, and calls the last.
	chain := func(b *builder, depth int, first func(x string) string, next func(op graph.Op, x string) string) names {
		define(b, "F0", first)
		for i := 1; i < depth; i++ {
			define(b, graph.Op(fmt.Sprint("F", i)), func(x string) string { return next(graph.Op(fmt.Sprint("F", i-1)), x) })
		}
		return names{b.Op(graph.Op(fmt.Sprint("F", depth-1)), b.Input(1))}
	}
	one := func(build func(b *builder, x string) string, call func(b *builder) names) func(b *builder) names {
		return func(b *builder) names {
			define(b, "F", func(x string) string { return build(b, x) })
			return call(b)
		}
	}
	negate := func(b *builder, x string) string { return b.Op("Neg", x) }
	plainly := func(b *builder) names { return names{b.Op("F", b.Input())} }
	refuses(t, []refusal{
		{"it has 2 inputs and 1 outputs, and its function has 1 and 1", false, one(negate, func(b *builder) names { return names{b.Op("F", b.Input(), b.Input())} })},
		{"it has 1 inputs and 2 outputs", false, one(negate, func(b *builder) names { return b.Node("F", nil, 2, b.Input()) })},
		{`node "n1" (F): node "n0" (Neg): input 0 (X) is missing`, false, one(negate, func(b *builder) names { return names{b.Op("F")} })},
		{`nothing defines its input "in0"`, false, one(func(b *builder, _ string) string { return b.Op("Neg", "in0") }, plainly)},
		{`it passes a function a graph that reads "in0"`, true, one(negate, func(b *builder) names {
			return names{b.With("F", attrs{"body": branch(b, just(b.Input()))})}
		})},
		{"function F calls itself, and no If gives it a way out", false, one(func(b *builder, x string) string { return b.Op("F", x) }, plainly)},
		{"no If gives it a way out", false, one(func(b *builder, x string) string {
			return choose(b, b.Op("IsNaN", x), apply(b, "F", x), apply(b, "F", x))
		}, plainly)},
		{"output 0 is float32 in one branch and bool in the other", false, one(func(b *builder, x string) string {
			return countdown(b, x, just(x), func(m string) string { return b.Op("IsNaN", b.Op("F", m)) })
		}, plainly)},
		{"output 0 is float32 where the recursion ends", true, one(func(b *builder, x string) string {
			return countdown(b, x, just(x), func(m string) string { return b.Op("Echo", b.Op("F", m)) })
		}, plainly)},
		{"call one another more than 64 deep", true, func(b *builder) names {
			return chain(b, 65, func(x string) string { return x }, func(op graph.Op, x string) string { return b.Op(op, x) })
		}},
		{"expand to more than 1048576 nodes", true, func(b *builder) names {
			return chain(b, 60, func(x string) string {
				for range 1000 {
					b.Op("Neg", x)
				}
				return x
			}, func(op graph.Op, x string) string { return b.Op(op, b.Op(op, x)) })
		}},
	})
}
