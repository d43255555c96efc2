// Package optimize rewrites a portable graph into a better portable graph.
//
// Each rewrite is a graph.Rule, whose comment says when it is safe.
//
// It is implementation, not public API.
package optimize

import (
	"iter"
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/expand"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
)

// Scope is what the nodes of a model may call.
type Scope struct {
	Ops   ops.Registry // the portable operators, and any custom ones
	Model *graph.Model // for its functions
}

// Run checks a linked graph, infers its facts and optimizes it. The constants that it computes lie
// in memory, which must last as long as the graph.
func (s Scope) Run(g *graph.Graph, memory *device.Region) error {
	return s.run(g, newFolder(s.Ops, memory, math.MaxInt))
}

// Outline is Run, but that it folds only small constants. So it finds the shapes and the patterns
// of a model without reading its weights.
func (s Scope) Outline(g *graph.Graph, memory *device.Region) error {
	const small = 64 << 10
	return s.run(g, newFolder(s.Ops, memory, small))
}

func (s Scope) run(g *graph.Graph, f *folder) error {
	rules := forKernels(
		followItems, splitKnownItems, readUnsplit, dropOptional,
		f.foldConstants, foldSizes, fixReshapeTarget, dropIdentity,
		splitBatchNorm, absorbIntoConv, absorbIntoMatMul,
		recognizeActivation, recognizeNormalization, absorbIntoNormalization,
		dropRoundTrip, unfoldTranspose, measureOperands, recognizeAttention, groupHeads,
	)
	rules = append(rules, forKernels(f.quantizedRules()...)...)
	x := newExpander(s, append(rules, captureUnchanged, collectAppended)...)
	// Once the numbers of a formula are widened, nothing tells that they were rounded to halves.
	x.narrowRules = []graph.Rule{recognizeActivation}
	return x.run(g)
}

// forKernels returns the rules, each of them held to the nodes that have kernels and types.
func forKernels(rules ...graph.Rule) []graph.Rule {
	return unless(func(n *graph.Node) bool { return n.Control != nil || n.Untyped() }, rules)
}

// unless returns the rules, each of them kept from the nodes that pass a test.
func unless(test func(n *graph.Node) bool, rules []graph.Rule) []graph.Rule {
	held := make([]graph.Rule, len(rules))
	for i, rule := range rules {
		held[i] = func(p *graph.Patch, n *graph.Node) []*graph.Value {
			if test(n) {
				return nil
			}
			return rule.Offer(p, n)
		}
	}
	return held
}

// Check does what Run must, and no more: it infers the facts, expands control flow, calls and the
// operators that have no kernel, and widens. The graph that it leaves is the reference for the optimized one.
func (s Scope) Check(g *graph.Graph) error { return newExpander(s).run(g) }

// ControlFlow holds the operators that run graphs, with the first version of each.
var ControlFlow = map[graph.Op]int{"If": 1, "Loop": 1, "Scan": 8, "SequenceMap": 17, expand.OpFlexAttention: 1}

// Knows reports whether a graph may hold the operator, whatever functions the model has.
func (s Scope) Knows(op graph.Op) bool {
	return s.Ops[op] != nil || expand.All[op] != nil || ControlFlow[op] != 0
}

// Callee returns the function that a node calls, or nil. An operator of the same name wins over it.
func (s Scope) Callee(n *graph.NodeDef) *graph.Function {
	if s.Knows(n.Op) {
		return nil
	}
	return s.Model.Functions[graph.FunctionName{Op: n.Op, Overload: n.Overload}]
}

// only returns the replacement for a node that has one output.
func only(v *graph.Value) []*graph.Value { return []*graph.Value{v} }

// Operands yields the two inputs of a node both ways round, if it is one of the operators.
func Operands(n *graph.Node, among ...graph.Op) iter.Seq2[*graph.Value, *graph.Value] {
	return func(yield func(a, b *graph.Value) bool) {
		if slices.Contains(among, n.Op) && yield(n.Inputs[0], n.Inputs[1]) {
			yield(n.Inputs[1], n.Inputs[0])
		}
	}
}
