package optimize

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// The standard lets a value be optional on one side of an If or a Loop, and plain on the other. The
// executor holds types exactly, so nodes are put between the two.

// conversion returns the operator that makes one type of the other, if they differ only so.
func conversion(from, to tensor.Type) (op graph.Op, needed bool) {
	switch {
	case from == 0 || to == 0:
		return "", false
	case to == tensor.OptionalOf(from):
		return "Optional", true
	}
	return "OptionalGetElement", from == tensor.OptionalOf(to)
}

// conform returns v as a value of the given type, if a conversion makes it one.
func conform(p *graph.Patch, v *graph.Value, t tensor.Type) *graph.Value {
	if op, needed := conversion(v.Type, t); needed {
		return p.Add(op, nil, v)
	}
	return v
}

// conformOutput is conform for the i-th output of a body of the node.
func (x expander) conformOutput(n *graph.Node, g *graph.Graph, i int, t tensor.Type) error {
	if op, needed := conversion(g.Outputs[i].Type, t); needed {
		return x.wrapOutput(n, g, i, op)
	}
	return nil
}

// wrapOutput has a body of the node give what an operator makes of its i-th output.
func (x expander) wrapOutput(n *graph.Node, g *graph.Graph, i int, op graph.Op) error {
	last := &graph.Node{Op: op, Version: graph.Newest, Inputs: only(g.Outputs[i]), Origin: n.Origin}
	last.Outputs = only(&graph.Value{Producer: last})
	g.Nodes, g.Outputs[i] = append(g.Nodes, last), last.Outputs[0]
	return x.Ops.Infer(last)
}

// dropOptional answers for a value that is sure to be there: it is plain, or was made optional just now.
func dropOptional(_ *graph.Patch, n *graph.Node) []*graph.Value {
	v := n.Input(0)
	if maker := v.From("Optional"); maker != nil {
		v = maker.Input(0)
	}
	switch {
	case v == nil || v.Type.IsOptional():
	case n.Op == "OptionalHasElement":
		return only(graph.Constant(tensor.Scalar(true)))
	case n.Op == "OptionalGetElement":
		return only(v)
	}
	return nil
}
