package optimize

import (
	"cmp"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// Transposed returns the value of which v is a Transpose, and the order, or else nil.
func Transposed(v *graph.Value) (*graph.Value, tensor.Perm) {
	n := v.From("Transpose")
	if n == nil || n.Untyped() {
		return nil, nil
	}
	if perm := n.Attrs.Reader().Ints("perm"); len(perm) > 0 {
		return n.Inputs[0], perm
	}
	if !v.Ranked {
		return nil, nil
	}
	perm := tensor.Unpermuted(len(v.Shape))
	slices.Reverse(perm)
	return n.Inputs[0], perm
}

// SinkTransposes is the rule that moves each Transpose towards the outputs, until it meets another
// and they merge or cancel. A back end puts its own layout between Transposes, and with this rule
// is left with those at the edges of its regions.
func SinkTransposes(p *graph.Patch, n *graph.Node) []*graph.Value {
	if n.Op == "Transpose" {
		return mergeTransposes(p, n)
	}
	if values := undoReshape(n); values != nil {
		return values
	}
	if values := sinkThroughAxes(p, n); values != nil {
		return values
	}
	return sinkThroughOperands(p, n, nil)
}

// transposes holds the orders in which values are transposed.
type transposes map[*graph.Value][]tensor.Perm

func (t transposes) index(v *graph.Value, perm tensor.Perm) int {
	return slices.IndexFunc(t[v], func(other tensor.Perm) bool { return slices.Equal(other, perm) })
}

// ReuseTransposes returns a rule to follow SinkTransposes. It sinks a Transpose past an operand that the
// graph transposes already, such as the input of a residual block. ShareTransposes then leaves one of the two.
func ReuseTransposes() graph.Rule {
	seen := transposes{}
	return func(p *graph.Patch, n *graph.Node) []*graph.Value {
		if source, perm := Transposed(n.Outputs[0]); source != nil && seen.index(source, perm) < 0 {
			seen[source] = append(seen[source], perm)
		}
		return sinkThroughOperands(p, n, seen)
	}
}

// ShareTransposes leaves only the first of the Transposes that have one source and one order.
func ShareTransposes(g *graph.Graph) {
	seen, results, same := transposes{}, map[*graph.Value][]*graph.Value{}, map[*graph.Value]*graph.Value{}
	redirect := func(values []*graph.Value) {
		for i, v := range values {
			values[i] = cmp.Or(same[v], v)
		}
	}
	for _, n := range g.Nodes {
		redirect(n.Inputs)
		source, perm := Transposed(n.Outputs[0])
		if i := seen.index(source, perm); i >= 0 {
			same[n.Outputs[0]] = results[source][i]
		} else if source != nil {
			seen[source], results[source] = append(seen[source], perm), append(results[source], n.Outputs[0])
		}
	}
	redirect(g.Outputs)
	g.Nodes = slices.DeleteFunc(g.Nodes, func(n *graph.Node) bool { return same[n.Outputs[0]] != nil })
}

func mergeTransposes(p *graph.Patch, n *graph.Node) []*graph.Value {
	in, perm := Transposed(n.Outputs[0])
	source, before := Transposed(in)
	if in == nil || source == nil && !in.Ranked || source != nil && len(before) != len(perm) {
		return nil // The run has yet to check the rank.
	}
	if source != nil {
		in, perm = source, tensor.Permute(before, perm)
	}
	switch {
	case slices.IsSorted(perm) && in.Ranked:
		return only(in)
	case source != nil:
		return only(p.Transpose(in, perm))
	}
	return nil
}

// sinkThroughOperands sinks through a Concat or an elementwise node.
func sinkThroughOperands(p *graph.Patch, n *graph.Node, free transposes) []*graph.Value {
	if op := ops.Portable[n.Op]; n.Op != "Concat" && (op == nil || op.Form != ops.Elementwise || n.Outputs[0].Type.Packed()) {
		return nil
	}
	inputs, perm := untransposed(p, n, free)
	if perm == nil {
		return nil
	}
	attrs := n.Attrs
	if n.Op == "Concat" {
		axis, _ := ops.Axis(attrs.Reader().Int("axis", 1), len(perm))
		attrs = attrs.With("axis", int64(perm[axis]))
	}
	return only(p.Transpose(p.Copy(n, attrs, inputs...)[0], perm))
}

// untransposed returns the inputs of a node as they are before a Transpose that they share.
// It returns no order unless that costs nothing: the other inputs, such as a factor for each
// channel, must need no more than a change of shape, or a Transpose that is free.
func untransposed(p *graph.Patch, n *graph.Node, free transposes) ([]*graph.Value, tensor.Perm) {
	var perm tensor.Perm
	for _, v := range n.Inputs {
		if _, perm = Transposed(v); perm != nil {
			break
		}
	}
	if perm == nil || !n.Outputs[0].Ranked || len(n.Outputs[0].Shape) != len(perm) {
		return nil, nil
	}
	inputs, back := slices.Clone(n.Inputs), perm.Inverse()
	for i, v := range n.Inputs {
		switch source, order := Transposed(v); {
		case slices.Equal(order, perm):
			inputs[i] = source
		case v == nil:
		case !v.Ranked || len(v.Shape) > len(perm):
			return nil, nil
		case len(v.Shape) < len(perm) && v.Shape.Count().Is(1):
		case free.index(v, back) >= 0:
			inputs[i] = p.Transpose(v, back)
		case !KeepsOrder(widened(v.Shape, len(perm)), back):
			return nil, nil
		case v.Const != nil:
			sizes, _ := tensor.Permute(widened(v.Shape, len(perm)), back).Sizes()
			inputs[i] = graph.Constant(v.Const.Reshaped(sizes))
		case len(v.Shape) == len(perm):
			inputs[i] = p.Transpose(v, back)
		default:
			return nil, nil
		}
	}
	return inputs, perm
}

// widened returns a shape with ones put before it, as broadcasting does, up to the given rank.
func widened(shape graph.Shape, rank int) graph.Shape {
	return slices.Concat(slices.Repeat(graph.Shape{graph.Fixed(1)}, rank-len(shape)), shape)
}

// KeepsOrder reports whether transposing a shape leaves the elements in their order.
func KeepsOrder(shape graph.Shape, perm tensor.Perm) bool {
	return slices.IsSorted(slices.DeleteFunc(slices.Clone(perm), func(axis int) bool { return shape[axis].Is(1) }))
}
