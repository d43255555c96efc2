package optimize

import (
	"slices"

	"github.com/plait-runtime/plait/core/expand"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// Widening gives a node of narrow types the casts that its kernel needs. It is part of what the
// node means, and so must round the same values whether or not the graph is optimized. That is why it
// waits until all is expanded and inlined, and why the rules leave alone, until then, what it will change.

// widen widens a graph and the bodies that it runs, and lets the rules see what they were kept from.
func (x expander) widen(g *graph.Graph, seen map[*graph.Body]bool) error {
	for _, n := range g.Nodes {
		if n.Control == nil {
			continue
		}
		for _, body := range n.Control.Bodies {
			if seen[body] {
				continue
			}
			seen[body] = true
			if err := x.widen(body.Graph, seen); err != nil {
				return n.Origin.Blame(err)
			}
		}
	}
	for slices.ContainsFunc(g.Nodes, x.awaitsWidening) {
		if x.widened { // The rules have added narrow nodes of their own.
			if err := x.spend(len(g.Nodes)); err != nil {
				return err
			}
		}
		w := widener{x.Ops, map[*graph.Value]*graph.Value{}, map[*graph.Value]bool{}}
		if err := g.Rewrite(x.infer, w.rule); err != nil {
			return err
		}
		x.widened = true
		if err := x.rewrite(g); err != nil {
			return err
		}
	}
	return nil
}

// awaitsWidening reports whether a node has no kernel yet, or is a cast to halves that must not fold
// or go before widening has seen it.
func (x expander) awaitsWidening(n *graph.Node) bool {
	if n.Op == "Cast" && ops.Halves.Has(n.Outputs[0].Type) {
		return !x.widened && (isImplicitCast(n) || n.Inputs[0].Type == n.Outputs[0].Type)
	}
	return x.Ops.NeedsWidening(n)
}

// isImplicitCast reports whether a node is a Cast that widening or an expansion added.
func isImplicitCast(n *graph.Node) bool {
	return n != nil && n.Op == "Cast" && n.Origin.Op != "Cast" && n.Origin.Op != "CastLike"
}

// unrounded returns the float32 value that an implicit cast has made halves of, or nil.
// The model's own casts always round, and always read what is rounded.
func unrounded(v *graph.Value) *graph.Value {
	if n := v.Producer; isImplicitCast(n) && ops.Halves.Has(v.Type) && n.Inputs[0].Type == tensor.Float32 {
		return n.Inputs[0]
	}
	return nil
}

// widener holds what its rule has found in one rewrite, which has no other rule.
type widener struct {
	ops ops.Registry
	// casts has the wide form of each narrow value. Its readers share it, as a pattern needs them to.
	casts map[*graph.Value]*graph.Value
	// passed has the values that the graph's inputs reach without being widened.
	passed map[*graph.Value]bool
}

// rule puts casts around a node. An input that is cast back from float32 is read from before that
// cast, so halves are rounded only where something needs them as such.
func (w widener) rule(p *graph.Patch, n *graph.Node) []*graph.Value {
	if n.Control != nil || n.Untyped() {
		return nil
	}
	if isImplicitCast(n) && n.Outputs[0].Type == tensor.Float32 && unrounded(n.Inputs[0]) != nil {
		return only(unrounded(n.Inputs[0]))
	}
	op := w.ops[n.Op]
	if !w.ops.NeedsWidening(n) && !w.staysWide(op, n) {
		return nil
	}
	inputs := slices.Clone(n.Inputs)
	for i, v := range inputs {
		if v != nil {
			inputs[i] = w.wide(p, v, op.Wide(i, v.Type))
		}
	}
	outputs := p.Copy(n, n.Attrs, inputs...)
	for i, v := range n.Outputs {
		outputs[i] = expand.Cast(p, outputs[i], v.Type)
	}
	return outputs
}

// staysWide reports whether a node that could take halves is to work in float32, because one of its
// operands already is. That is not worth widening an input of the graph, such as a cache, for.
func (w widener) staysWide(op *ops.Op, n *graph.Node) bool {
	var wide, passed bool
	for i, v := range n.Inputs {
		if v != nil && op.OfT(i) && ops.Halves.Has(v.Type) {
			wide = wide || unrounded(v) != nil && op.Wide(i, v.Type) != v.Type
			passed = passed || w.passed[v] || v.Producer == nil && v.Const == nil
		}
	}
	if passed {
		for _, v := range n.Outputs {
			w.passed[v] = true
		}
	}
	isContainer := func(v *graph.Value) bool { return v.Type.IsContainer() }
	return wide && !passed && op.Form != ops.Custom && op.Form != ops.Random && !slices.ContainsFunc(n.Outputs, isContainer)
}

func (w widener) wide(p *graph.Patch, v *graph.Value, t tensor.Type) *graph.Value {
	switch {
	case v.Type == t:
		return v
	case unrounded(v) != nil:
		return unrounded(v)
	case w.casts[v] == nil:
		w.casts[v] = expand.Cast(p, v, t)
	}
	return w.casts[v]
}

// fixCastTarget makes a Cast of a CastLike whose target's type is known, so that it reads one value less.
func fixCastTarget(p *graph.Patch, n *graph.Node) []*graph.Value {
	if n.Op != "CastLike" || n.Inputs[1].Type == 0 {
		return nil
	}
	cast := *n
	cast.Op = "Cast"
	return p.Copy(&cast, n.Attrs.With("to", int64(n.Inputs[1].Type)), n.Inputs[0])
}
