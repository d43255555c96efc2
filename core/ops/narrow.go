package ops

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// An operator takes each narrow type whose wide type it takes. It then means what it does for that
// one, between casts, which the optimizer adds.

// Narrow is the types that Go lacks.
const Narrow = Halves | Float8s | Packed

// wideOf returns the type that stands in for a narrow one, and holds all its values.
func wideOf(t tensor.Type) tensor.Type {
	switch t {
	case tensor.Int4, tensor.Int2:
		return tensor.Int8
	case tensor.Uint4, tensor.Uint2:
		return tensor.Uint8
	}
	return tensor.Float32
}

// withNarrow returns the set with the narrow types whose wide types it has.
func (s Types) withNarrow() Types {
	for t := tensor.Type(0); Narrow>>t != 0; t++ {
		if Narrow.Has(t) && s.Has(wideOf(t)) {
			s |= 1 << t
		}
	}
	return s
}

// OfT reports whether the i-th input of a node is of the operator's type T.
func (op *Op) OfT(i int) bool { return op.input(i).Types == 0 }

// kernelTypes returns the types that the kernel takes for the i-th input of a node.
func (op *Op) kernelTypes(i int) Types {
	switch {
	case len(op.Inputs) == 0:
		return 0
	case op.OfT(i):
		return op.T
	}
	return op.input(i).Types
}

// Wide returns the type in which a widened node takes an i-th input of type t. Halves go to float32
// even where the kernel takes them, so that those of one type keep one type.
func (op *Op) Wide(i int, t tensor.Type) tensor.Type {
	if taken := op.kernelTypes(i); Narrow.Has(t) && taken.Has(wideOf(t)) && (Halves.Has(t) || !taken.Has(t)) {
		return wideOf(t)
	}
	return t
}

// NeedsWidening reports whether a node has a narrow input that its kernel takes only as a wide one.
func (r Registry) NeedsWidening(n *graph.Node) bool {
	for i, v := range n.Inputs {
		if v == nil || !Narrow.Has(v.Type) {
			continue
		}
		if op := r[n.Op]; op != nil && op.Wide(i, v.Type) != v.Type && !op.kernelTypes(i).Has(v.Type) {
			return !n.Untyped()
		}
	}
	return false
}

// InferNarrow is Infer for a node that NeedsWidening. The outputs have the shapes of the widened node,
// and the types that Build gives for the inputs as they are. So no operator has to declare which of
// its outputs are typed like which inputs.
func (r Registry) InferNarrow(n *graph.Node) error {
	narrow, wide := *n, *n
	narrow.Inputs, wide.Inputs = slices.Clone(n.Inputs), slices.Clone(n.Inputs)
	op, err := r.find(&narrow)
	if err != nil {
		return err
	}
	node, err := op.withNarrow().checkTypes(&narrow)
	if err != nil {
		return err
	}
	for i, v := range n.Inputs {
		if v != nil && op.Wide(i, v.Type) != v.Type {
			wide.Inputs[i] = &graph.Value{Fact: graph.Fact{Type: op.Wide(i, v.Type), Ranked: v.Ranked, Shape: v.Shape}}
		}
	}
	if err := r.Infer(&wide); err != nil {
		return err
	}
	for i, t := range op.build(node).Types {
		n.Outputs[i].Type = t
	}
	return nil
}

func (op *Op) withNarrow() *Op {
	lenient := *op
	lenient.T, lenient.Inputs = op.T.withNarrow(), slices.Clone(op.Inputs)
	for i, input := range op.Inputs {
		lenient.Inputs[i].Types = input.Types.withNarrow()
	}
	return &lenient
}
