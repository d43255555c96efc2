package lower

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// The inputs of a fused operator.
const (
	Left = iota
	Right
	Bias     // one for each index of the last axis
	Residual // of the output's shape
	fusedInputs
)

// Fusion is what a fused operator does beyond its portable one. It computes
//
//	activation(scale·transpose(portable(transpose(left), transpose(right)), out) + bias + residual)
//
// where none of the transposes is carried out: kernels read and write through strides.
type Fusion struct {
	Left, Right, Out tensor.Perm // nil for none
	Scale            float32
	Activation       Activation
}

// FusionAttr is the attribute that holds a Fusion.
const FusionAttr = "fusion"

// FusionOf returns the fusion among the attributes of a fused node.
func FusionOf(attrs graph.Attrs) Fusion { return attrs[FusionAttr].(Fusion) }

// permuted is tensor.Permute for an order that may be nil.
func permuted[S ~[]E, E any](list S, perm tensor.Perm) S {
	if perm == nil {
		return list
	}
	return tensor.Permute(list, perm)
}

// Fused defines an operator by its portable one. That one's shape rule sees the shapes that the
// model has, so its errors are in the model's terms.
func Fused(name, portable graph.Op) ops.Op {
	return ops.Op{
		Name: name, T: ops.Float32s, AnyRank: true,
		Inputs: []ops.Input{
			Left: {Name: "left"}, Right: {Name: "right", Optional: true},
			Bias: {Name: "bias", Optional: true}, Residual: {Name: "residual", Optional: true},
		},
		Build: func(n *ops.Node) ops.Operator {
			f := graph.ReadAttr(n.AttrReader, FusionAttr, "a fusion", Fusion{})
			rule := ops.Portable[portable].Build(n).Shape
			return ops.Operator{Shape: func(in []*graph.Fact) ([]graph.Shape, error) { return f.shape(rule, in) }}
		},
	}
}

func (f Fusion) shape(rule ops.ShapeRule, in []*graph.Fact) ([]graph.Shape, error) {
	in = append(slices.Clone(in), make([]*graph.Fact, fusedInputs-len(in))...)
	if err := seeThrough(in, f.Left, f.Right); err != nil {
		return nil, err
	}
	shapes, err := rule(in[:Bias])
	if err != nil {
		return nil, err
	}
	out := permuted(shapes[0], f.Out)
	if bias := in[Bias]; bias != nil && bias.Ranked && bias.Shape.Count().Differs(out[len(out)-1]) {
		return nil, fmt.Errorf("the bias has shape %v, expected %v elements", bias.Shape, out[len(out)-1])
	}
	if residual := in[Residual]; residual != nil && residual.Ranked && residual.Shape.Differs(out) {
		return nil, fmt.Errorf("cannot add %v to its result %v", residual.Shape, out)
	}
	return []graph.Shape{out}, nil
}

// seeThrough replaces the first facts by those of their transposes, of which any may be nil for none.
func seeThrough(in []*graph.Fact, perms ...tensor.Perm) error {
	for i, perm := range perms {
		switch operand := in[i]; {
		case operand == nil:
		case !operand.Ranked && perm == nil:
			return ops.ErrUnranked
		case !operand.Ranked:
			in[i] = &graph.Fact{Ranked: true, Shape: graph.UnknownShape(len(perm))}
		case perm != nil && len(perm) != len(operand.Shape):
			return fmt.Errorf("input %d has shape %v, expected rank %d", i, operand.Shape, len(perm))
		default:
			in[i] = &graph.Fact{Ranked: true, Shape: permuted(operand.Shape, perm)}
		}
	}
	return nil
}
