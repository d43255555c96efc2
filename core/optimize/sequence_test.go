package optimize_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

func itemAt(b *builder, sequence string, position int64) string {
	return b.Op("SequenceAt", sequence, fixed(b, position))
}

// fedSequence adds an input that is a sequence of vectors of the given lengths.
func fedSequence(b *builder, lengths ...int) string {
	var items []*tensor.Tensor
	for _, length := range lengths {
		items = append(items, b.Random(length))
	}
	return b.Feed(graphtest.Sequence(tensor.Float32, items...))
}

func TestKnownItemsLeaveTheirSequence(t *testing.T) {
	two := func(b *builder) string { return b.Op("SequenceConstruct", b.Input(batch, 2), b.Input(batch, 3)) }
	flows(t, []flow{
		{"an item is the value itself", func(b *builder) names { s := two(b); return names{itemAt(b, s, -1), b.Op("SequenceLength", s)} }, "", "[batch, 3] []"},
		{"inserts and erasures are followed", func(b *builder) names {
			s := b.Op("SequenceInsert", b.Op("SequenceInsert", b.Op("SequenceEmpty"), b.Input(1)), b.Input(2))
			s = b.Op("SequenceErase", b.Op("SequenceInsert", s, b.Input(4), fixed[int32](b, -1)), fixed[int64](b, 0))
			return names{b.With("ConcatFromSequence", attrs{"axis": 0}, s), itemAt(b, s, 0)}
		}, "Concat", "[6] [4]"},
		{"all may be erased", func(b *builder) names { return names{b.Op("SequenceErase", b.Op("SequenceErase", two(b)))} }, "", "[]"},
		{"a new axis is added to each item", func(b *builder) names {
			return names{b.With("ConcatFromSequence", attrs{"axis": -1, "new_axis": 1}, b.Op("SequenceConstruct", b.Input(batch), b.Input(batch)))}
		}, "Unsqueeze Unsqueeze Concat", "[batch, 2]"},
		{"a sequence that is also an output stays", func(b *builder) names { s := two(b); return names{s, itemAt(b, s, 0)} }, "SequenceConstruct", "[] [batch, 2]"},
		{"not at a position that varies", func(b *builder) names {
			return names{b.Op("SequenceAt", two(b), feed[int64](b, 1))}
		}, "SequenceConstruct SequenceAt", "unranked"},
		{"nor after an insert at one", func(b *builder) names {
			return names{itemAt(b, b.Op("SequenceInsert", two(b), b.Input(1), feed[int64](b, 0)), 0)}
		}, "SequenceConstruct SequenceInsert SequenceAt", "unranked"},
		{"nor from an input", func(b *builder) names {
			return names{itemAt(b, b.Op("SequenceInsert", fedSequence(b, 2), b.Input(1)), 0)}
		}, "SequenceInsert SequenceAt", "unranked"},
		{"a position out of range is left to the run", func(b *builder) names {
			s := two(b)
			branchy := choose(b, feed(b, false), func() string { return itemAt(b, b.Op("SequenceConstruct", b.Input(1)), 1) }, func() string { return itemAt(b, s, 0) })
			return names{branchy}
		}, "SequenceConstruct If/3{SequenceConstruct SequenceAt}{SequenceAt}", "unranked"},
	})
}

func TestSplitToSequenceBecomesSplit(t *testing.T) {
	split := func(b *builder, axis, keep int, inputs ...string) string {
		return b.With("SplitToSequence", attrs{"axis": axis, "keepdims": keep}, inputs...)
	}
	flows(t, []flow{
		{"a length that does not divide the size", func(b *builder) names {
			s := split(b, -1, 0, b.Input(batch, 5), fixed[int32](b, 2))
			return names{itemAt(b, s, 0), itemAt(b, s, 2)}
		}, "Split", "[batch, 2] [batch, 1]"},
		{"slices that lose their axis", func(b *builder) names { return names{itemAt(b, split(b, 1, 0, b.Input(batch, 3)), 1)} }, "Split Squeeze", "[batch]"},
		{"listed lengths that vary", func(b *builder) names {
			return names{itemAt(b, split(b, 0, 0, b.Input(length, 2), b.Feed(tensor.Vector[int32](1, 4))), 0)}
		}, "Cast Split", "[?, 2]"},
		{"not one length that varies", func(b *builder) names {
			return names{itemAt(b, split(b, 0, 1, b.Input(4), feed[int64](b, 3)), 1)}
		}, "SplitToSequence SequenceAt", "unranked"},
		{"nor an axis of a free size", func(b *builder) names {
			return names{itemAt(b, split(b, 0, 1, b.Input(length), fixed[int64](b, 2)), -1)}
		}, "SplitToSequence SequenceAt", "unranked"},
		{"nor an empty one", func(b *builder) names { return names{split(b, 0, 1, b.Input(0))} }, "SplitToSequence", "[]"},
		{"slices of a free size are gathered, and counted", func(b *builder) names {
			s := split(b, -1, 0, b.Input(batch, length))
			return names{b.Op("SequenceAt", s, feed[int64](b, -2)), b.Op("SequenceLength", s)}
		}, "Gather Shape Gather", "[batch] []"},
		{"and keep their axis", func(b *builder) names { return names{itemAt(b, split(b, 1, 1, b.Input(batch, length)), 3)} }, "Gather", "[batch, 1]"},
		{"but not by a vector", func(b *builder) names {
			return names{b.Op("SequenceAt", split(b, 0, 0, b.Input(length)), b.Ints(1))}
		}, "SplitToSequence SequenceAt", "unranked"},
	})
}

func TestLoopsCollectWhatTheyOnlyAppend(t *testing.T) {
	appending := func(trips int64, first func(b *builder) string, next func(b *builder, s, item string) string) func(b *builder) names {
		return func(b *builder) names {
			return repeat(b, names{feed(b, trips), "", first(b), b.Input(2)}, func(in names) names {
				return names{in[1], next(b, in[2], in[3]), b.Op("Neg", in[3]), in[0]}
			})
		}
	}
	empty, fed := func(b *builder) string { return b.Op("SequenceEmpty") }, func(b *builder) string { return fedSequence(b, 3, 1) }
	insert := func(b *builder, s, item string) string { return b.Op("SequenceInsert", s, item) }
	positive := func(b *builder, item string) string { return b.Op("Greater", b.Op("ReduceSum", item), b.Number(0)) }
	const facts = "[] [2] [?]"
	for _, c := range []struct {
		flow
		collects bool
	}{
		{flow{"from an empty sequence", appending(3, empty, insert), "Loop/4{SequenceInsert Neg}", facts}, true},
		{flow{"after the items of another", appending(3, fed, insert), "Loop/4{SequenceInsert Neg} SequenceJoin", facts}, true},
		{flow{"in no iterations", appending(0, fed, insert), "Loop/4{SequenceInsert Neg} SequenceJoin", facts}, true},
		{flow{"in one branch", appending(4, empty, func(b *builder, s, item string) string {
			return choose(b, positive(b, item), apply(b, "SequenceInsert", s, item), just(s))
		}), "Loop/4{ReduceSum Greater If/3{SequenceInsert}{} Neg}", facts}, true},
		{flow{"in an inner loop", appending(2, empty, func(b *builder, s, item string) string {
			return repeat(b, names{fixed[int64](b, 2), "", s}, func(in names) names { return names{in[1], insert(b, in[2], item)} })[0]
		}), "Loop/4{Loop/4{SequenceInsert} SequenceJoin Neg}", facts}, true},
		{flow{"not at the front", appending(3, fed, func(b *builder, s, item string) string {
			return b.Op("SequenceInsert", s, item, fixed[int64](b, 0))
		}), "Loop/4{SequenceInsert Neg}", facts}, false},
		{flow{"not if an item is read", appending(3, fed, func(b *builder, s, _ string) string {
			return insert(b, s, itemAt(b, s, 0))
		}), "Loop/4{SequenceAt SequenceInsert Neg}", facts}, false},
		{flow{"not if a later stage is read", appending(3, fed, func(b *builder, s, item string) string {
			s = insert(b, s, item)
			return insert(b, s, itemAt(b, s, 0))
		}), "Loop/4{SequenceInsert SequenceAt SequenceInsert Neg}", facts}, false},
		{flow{"not if a branch starts anew", appending(4, fed, func(b *builder, s, item string) string {
			return choose(b, positive(b, item), apply(b, "SequenceInsert", s, item), apply(b, "SequenceConstruct", item))
		}), "Loop/4{ReduceSum Greater If/3{SequenceInsert}{SequenceConstruct} Neg}", facts}, false},
	} {
		flows(t, []flow{c.flow})
		b := newBuilder()
		b.Output(c.build(b)...)
		g, err := optimized(t, b)
		require.NoError(t, err)
		assert.Equal(t, c.collects, g.Nodes[0].Control.Carried == 1, c.name)
	}
	flows(t, []flow{
		{"several keep their places", func(b *builder) names {
			return repeat(b, names{feed[int64](b, 2), "", fed(b), b.Input(2), empty(b)}, func(in names) names {
				return names{in[1], insert(b, in[2], in[3]), b.Op("Neg", in[3]), insert(b, in[4], b.Op("Abs", in[3]))}
			})
		}, "Loop/5{SequenceInsert Neg Abs SequenceInsert} SequenceJoin", "[] [2] []"},
		{"not if they swap", func(b *builder) names {
			x := b.Input(2)
			return repeat(b, names{feed[int64](b, 3), "", fed(b), empty(b)}, func(in names) names { return names{in[1], insert(b, in[3], x), insert(b, in[2], x)} })
		}, "Loop/5{SequenceInsert SequenceInsert}", "[] []"},
	})
}

func TestSequenceMap(t *testing.T) {
	mapping := func(b *builder, inputs names, body func(in names) names) names {
		def := b.Sub(len(inputs), body)
		return b.Node("SequenceMap", attrs{"body": def}, len(def.Outputs), inputs...)
	}
	flows(t, []flow{
		{"sequences are sliced, and tensors shared, in any order", func(b *builder) names {
			outer := b.Input(1)
			return mapping(b, names{fedSequence(b, 2, 3), b.Input(1), b.Number(2), fedSequence(b, 2, 1)}, func(in names) names {
				return names{b.Op("Sub", b.Op("Mul", in[0], in[2]), in[3]), b.Op("Div", in[1], outer)}
			})
		}, "Loop/7{Mul Sub Div SequenceConstruct SequenceConstruct}", "[] []"},
	})
	refuses(t, []refusal{
		{"its first input must be a sequence", false, func(b *builder) names { return mapping(b, names{b.Input(2)}, func(in names) names { return in }) }},
		{"it stacks values of type sequence(float32)", true, func(b *builder) names {
			s := fedSequence(b, 1)
			return repeat(b, names{feed[int64](b, 1), ""}, func(in names) names { return names{in[1], s} })
		}},
		{"it scans a value of type int4", true, func(b *builder) names {
			body := b.Sub(1, func(in names) names { return in })
			return b.Node("Scan", attrs{"body": body, "num_scan_inputs": 1}, 1, b.Feed(tensor.Narrow(tensor.Int4, tensor.Shape{2}, []int64{1, 2})))
		}},
	})
}

func TestOnlyARunMayTellThatAValueIsEncoded(t *testing.T) {
	b := newBuilder()
	x, words := tensor.Vector(true, false), graphtest.Strings(tensor.Shape{2}, "a", "bc")
	untyped := b.Op("Echo", b.Feed(x))
	sequence, chosen := b.Op("SequenceConstruct", untyped), b.Op("Where", untyped, b.Feed(words), b.Const(graphtest.Strings(nil, "")))
	b.Output(sequence, itemAt(b, sequence, 0), chosen, b.Op("Identity", chosen))
	a := graphtest.Strings(tensor.Shape{2}, "a", "")
	gives(t, b, graphtest.Sequence(tensor.Bool, x), x, a, a)
}

func TestAnExpansionFailsCleanlyOnStrings(t *testing.T) {
	word := func(b *builder) string { return b.Const(graphtest.Strings(nil, "a")) }
	for _, build := range []func(b *builder) string{
		func(b *builder) string { return b.Op("Dropout", b.Input(2), b.Number(0.5), word(b)) },
		func(b *builder) string { return b.Op("NegativeLogLikelihoodLoss", word(b), b.Ints(0)) },
	} {
		b := newBuilder()
		b.Output(build(b))
		_, err := optimized(t, b)
		require.Error(t, err)
	}
}

// gives holds a graph against its right results, optimized and not.
func gives(t *testing.T, b *builder, want ...*tensor.Tensor) {
	t.Helper()
	g, err := optimized(t, b)
	require.NoError(t, err)
	var wanted []tensor.Tensor
	for _, result := range want {
		wanted = append(wanted, *result)
	}
	for _, g := range []*graph.Graph{g, b.Graph(t)} {
		graphtest.RequireClose(t, wanted, graphtest.Setup{Ops: b.Ops}.Runner(t, g).Results(t, b.Feeds...), 0)
	}
}
