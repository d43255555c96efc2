package graph

import (
	"slices"

	"github.com/plait-runtime/plait/core/tensor"
)

// Rule offers other values for the outputs of a node, or returns nil to leave the node be.
//
// A rule looks back from the node, adds nodes through the patch, and changes nothing that exists.
// What it made needless goes only if nothing else reads it, so no rule can cut off a second
// consumer or an output.
type Rule func(p *Patch, n *Node) []*Value

// Witness is told each time that a rule is asked, and whether it applied. Only a test sets it.
var Witness func(rule Rule, applied bool)

// Offer asks the rule.
func (r Rule) Offer(p *Patch, n *Node) []*Value {
	values := r(p, n)
	if Witness != nil {
		Witness(r, values != nil)
	}
	return values
}

// Inference checks a node, and sets the facts of its outputs from those of its inputs.
type Inference func(n *Node) error

// update infers a node, unless the facts of its inputs are those that it was last inferred from.
// A node that runs other graphs depends on those too.
func (infer Inference) update(n *Node) error {
	if n.Control == nil && n.premises != nil && slices.EqualFunc(n.Inputs, n.premises, hasFact) {
		return nil
	}
	n.premises = nil
	if err := infer(n); err != nil {
		return err
	}
	n.premises = make([]Fact, len(n.Inputs))
	for i, v := range n.Inputs {
		if v != nil {
			n.premises[i] = v.Fact
		}
	}
	return nil
}

func hasFact(v *Value, f Fact) bool {
	return v == nil || v.Type == f.Type && v.Const == f.Const && v.Ranked == f.Ranked && v.Shape.Equal(f.Shape) &&
		(v.Elems == nil) == (f.Elems == nil) && Shape(v.Elems).Equal(f.Elems)
}

// Patch collects the nodes that replace one node. They count only if the rule returns values.
type Patch struct {
	// Origin is given to the nodes that are added. It starts as that of the node being replaced.
	Origin Origin

	infer Inference
	nodes []*Node
	err   error
}

// Add adds a node of one output, in the operator's newest version, and returns that output.
func (p *Patch) Add(op Op, attrs Attrs, inputs ...*Value) *Value {
	return p.AddMany(op, attrs, 1, inputs...)[0]
}

// AddMany is Add for a node of several outputs.
func (p *Patch) AddMany(op Op, attrs Attrs, outputs int, inputs ...*Value) []*Value {
	return p.add(&Node{Op: op, Version: Newest, Attrs: attrs, Inputs: inputs, Origin: p.Origin}, outputs)
}

// Transpose adds a Transpose.
func (p *Patch) Transpose(v *Value, perm tensor.Perm) *Value {
	return p.Add("Transpose", Attrs{"perm": tensor.Int64s(perm)}, v)
}

// Copy adds a node like n with other attributes and inputs, and returns its outputs.
func (p *Patch) Copy(n *Node, attrs Attrs, inputs ...*Value) []*Value {
	return p.add(&Node{Op: n.Op, Version: n.Version, Attrs: attrs, Inputs: inputs, Origin: n.Origin, Control: n.Control}, len(n.Outputs))
}

// AddControl adds a node that runs other graphs, and returns its outputs.
func (p *Patch) AddControl(op Op, control *Control, outputs int, inputs ...*Value) []*Value {
	return p.add(&Node{Op: op, Version: Newest, Inputs: inputs, Origin: p.Origin, Control: control}, outputs)
}

// Inline adds a copy of a graph's nodes, on the given values for its inputs, and returns its outputs.
func (p *Patch) Inline(g *Graph, inputs ...*Value) []*Value {
	copies := map[*Value]*Value{}
	for i, v := range g.Inputs {
		copies[v] = inputs[i]
	}
	for _, n := range g.Nodes {
		for i, v := range p.Copy(n, n.Attrs, redirect(slices.Clone(n.Inputs), copies)...) {
			copies[n.Outputs[i]] = v
		}
	}
	return redirect(slices.Clone(g.Outputs), copies)
}

func (p *Patch) add(n *Node, outputs int) []*Value {
	if n.Inputs = slices.Clone(n.Inputs); n.Control == nil {
		n.Inputs = trimAbsent(n.Inputs)
	}
	for range outputs {
		n.Outputs = append(n.Outputs, &Value{Producer: n})
	}
	if p.err == nil {
		p.Fail(p.infer.update(n))
	}
	p.nodes = append(p.nodes, n)
	return slices.Clone(n.Outputs)
}

// Fail ends the rewrite with an error, if err is one, once the rule returns.
func (p *Patch) Fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// maxSweeps bounds the work of a rewrite. A sweep settles whole chains, so a few are the norm.
const maxSweeps = 16

// Rewrite applies the rules until none applies, and drops what no output needs: nodes, and the
// outputs, stacks and captured values of control flow, at any depth.
// It infers each node before the rules see it, so all facts are current afterwards.
func (g *Graph) Rewrite(infer Inference, rules ...Rule) error {
	for range maxSweeps {
		if changed, err := g.sweep(infer, rules); err != nil || !changed {
			return err
		}
	}
	_, err := g.sweep(infer, nil)
	return err
}

// sweep offers each node once to the rules, in order.
func (g *Graph) sweep(infer Inference, rules []Rule) (changed bool, err error) {
	g.prune()
	replaced := map[*Value]*Value{}
	nodes := make([]*Node, 0, len(g.Nodes))
	for _, n := range g.Nodes {
		redirect(n.Inputs, replaced)
		if err := infer.update(n); err != nil {
			return false, n.Origin.Blame(err)
		}
		patch, values := firstOffer(n, infer, rules)
		if patch.err != nil {
			return false, patch.Origin.Blame(patch.err)
		}
		if values == nil {
			nodes = append(nodes, n)
			continue
		}
		for _, added := range patch.nodes {
			countUses(added.Inputs)
		}
		for i, old := range n.Outputs {
			if replaced[old] = values[i]; values[i] != old {
				old.successor = values[i]
			}
			values[i].uses += old.uses
		}
		forget(n)
		nodes, changed = append(nodes, patch.nodes...), true
	}
	redirect(g.Outputs, replaced)
	g.Nodes = nodes
	return changed, nil
}

// redirect puts in the place of each value its replacement, if it has one, and returns the list.
func redirect(values []*Value, replacements map[*Value]*Value) []*Value {
	for i, v := range values {
		if replacement := replacements[v]; replacement != nil {
			values[i] = replacement
		}
	}
	return values
}

func firstOffer(n *Node, infer Inference, rules []Rule) (*Patch, []*Value) {
	patch := &Patch{}
	for _, rule := range rules {
		*patch = Patch{Origin: n.Origin, infer: infer}
		if values := rule.Offer(patch, n); values != nil || patch.err != nil {
			return patch, values
		}
	}
	return patch, nil
}

// forget takes back the uses by a node that is gone, and by those that only it needed.
func forget(n *Node) {
	for gone := []*Node{n}; len(gone) > 0; gone = gone[1:] {
		for _, v := range gone[0].Inputs {
			if v == nil {
				continue
			}
			if v.uses--; v.Producer != nil && !v.Producer.needed() {
				gone = append(gone, v.Producer)
			}
		}
	}
}
