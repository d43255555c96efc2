package optimize_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

type names = []string

// flow is a graph with control flow, the outline of what is left of it, and what is known of its outputs.
type flow struct {
	name        string
	build       func(b *builder) names
	want, facts string
}

func flows(t *testing.T, cases []flow) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			b := newBuilder()
			b.Output(c.build(b)...)
			g, err := optimized(t, b)
			require.NoError(t, err)
			assert.Equal(t, c.want, outline(g))
			var facts names
			for _, v := range g.Outputs {
				facts = append(facts, describe(v))
			}
			assert.Equal(t, c.facts, strings.Join(facts, " "))
			want := b.Want(t)
			graphtest.RequireClose(t, want, b.Interpret(t, g, b.Feeds), 1e-6)
			graphtest.RequireClose(t, want, b.Interpret(t, b.Graph(t), b.Feeds), 1e-6)
		})
	}
}

// outline lists the operators of a graph, with the number of inputs and the bodies of control flow.
func outline(g *graph.Graph) string {
	var list names
	for _, n := range g.Nodes {
		text := strings.TrimPrefix(string(n.Op), "plait.")
		switch n.Op {
		case graph.OpCall:
			text += "(" + n.Control.Bodies[0].Name + ")"
		case graph.OpIf, graph.OpLoop:
			text += fmt.Sprint("/", len(n.Inputs))
			for _, body := range n.Control.Bodies {
				text += "{" + outline(body.Graph) + "}"
			}
		}
		list = append(list, text)
	}
	return strings.Join(list, " ")
}

func describe(v *graph.Value) string {
	switch {
	case v.Type == 0:
		return "untyped"
	case !v.Ranked:
		return "unranked"
	}
	return v.Shape.String()
}

type refusal struct {
	want        string
	unsupported bool
	build       func(b *builder) names
}

func refuses(t *testing.T, cases []refusal) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.want, func(t *testing.T) {
			b := newBuilder()
			b.Output(c.build(b)...)
			_, err := optimized(t, b)
			require.ErrorContains(t, err, c.want)
			assert.Equal(t, c.unsupported, errors.Is(err, errors.ErrUnsupported))
			require.ErrorContains(t, b.Scope().Check(b.Link(t)), c.want)
		})
	}
}

// newBuilder returns a builder with the custom operator Echo, whose type only a run tells.
func newBuilder() *builder {
	b := graphtest.New(1)
	b.Ops = b.Ops.With(ops.Op{
		Name: "Echo", Form: ops.Custom, AnyRank: true, Inputs: []ops.Input{{Name: "input", Types: ops.Any, Variadic: true}},
		Build: func(n *ops.Node) ops.Operator {
			n.All()
			return ops.Operator{
				Shape: func([]*graph.Fact) ([]graph.Shape, error) { return nil, ops.ErrUnranked },
				Run: func(c *kernel.Context) error {
					out, err := c.Allocate(0, c.Inputs[0].Type, c.Inputs[0].Shape)
					if err == nil {
						copy(out.Data, c.Inputs[0].Data)
					}
					return err
				},
			}
		},
	})
	return b
}

func feed[T tensor.Element](b *builder, element T) string  { return b.Feed(tensor.Scalar(element)) }
func fixed[T tensor.Element](b *builder, element T) string { return b.Const(tensor.Scalar(element)) }

// branch returns a graph of no inputs and one output.
func branch(b *builder, build func() string) *graph.Def {
	return b.Sub(0, func(names) names { return names{build()} })
}

func choose(b *builder, condition string, yes, no func() string) string {
	return b.With("If", attrs{"then_branch": branch(b, yes), "else_branch": branch(b, no)}, condition)
}

// apply returns what builds one node.
func apply(b *builder, op graph.Op, inputs ...string) func() string {
	return func() string { return b.Op(op, inputs...) }
}

func just(name string) func() string { return func() string { return name } }

// repeat adds a Loop of the given inputs.
func repeat(b *builder, inputs names, body func(in names) names) names {
	def := b.Sub(len(inputs), body)
	return b.Node("Loop", attrs{"body": def}, len(def.Outputs)-1, inputs...)
}

func TestUntypedValues(t *testing.T) {
	flows(t, []flow{
		{"a custom operator is not folded", func(b *builder) names { return names{b.Op("Echo", b.Weights(2))} }, "Echo", "untyped"},
		{"no rewrite takes a node of unknown types", func(b *builder) names {
			x := b.Op("Echo", b.Input(3))
			return names{b.With("Cast", attrs{"to": 6}, b.Op("Mul", x, b.Op("Sigmoid", x)))}
		}, "Echo Sigmoid Mul Cast", "untyped"},
		{"a foreign operator expands all the same", func(b *builder) names {
			return names{b.With("com.microsoft.FusedMatMul", attrs{"alpha": float32(2)}, b.Op("Echo", b.Input(2, 2)), b.Weights(2, 2))}
		}, "Echo MatMul CastLike Mul", "untyped"},
		{"one branch leaves the type open", func(b *builder) names {
			x := b.Input(3)
			return names{choose(b, b.Op("Echo", feed(b, true)), apply(b, "Echo", x), apply(b, "Neg", x))}
		}, "Echo If/2{Echo}{Neg}", "untyped"},
		{"a carried value changes its type", func(b *builder) names {
			return repeat(b, names{feed[int64](b, 2), "", b.Input(3)}, func(in names) names {
				return names{in[1], b.Op("Echo", b.With("Cast", attrs{"to": 6}, in[2]))}
			})
		}, "Loop/3{Cast Echo}", "untyped"},
		{"NonZero of a constant folds", func(b *builder) names { return names{b.Op("NonZero", b.Ints(0, 4, 5))} }, "", "[1, 2]"},
	})
}

func TestDeepNestingCostsNoExponentialWork(t *testing.T) {
	nest := func(b *builder, innermost func(x string) string) string {
		var level func(x string, depth int) string
		level = func(x string, depth int) string {
			if depth == 0 {
				return innermost(x)
			}
			// Each level starts a value of its own, and changes its rank.
			return repeat(b, names{fixed[int64](b, 1), "", b.Weights(1)}, func(in names) names {
				return names{in[1], b.Op("Unsqueeze", b.Op("Add", in[2], level(x, depth-1)), b.Ints(0))}
			})[0]
		}
		return level(b.Input(1), 40)
	}
	b := newBuilder()
	b.Output(nest(b, func(x string) string { return b.Op("Neg", x) }))
	g, err := optimized(t, b)
	require.NoError(t, err)
	graphtest.RequireClose(t, b.Want(t), b.Interpret(t, g, b.Feeds), 1e-6)

	refuses(t, []refusal{{"input 0 (X) is float32", true, func(b *builder) names {
		return names{nest(b, func(x string) string { return b.Op("Not", x) })}
	}}})
}
