package cpu

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// The private operators. Each is a portable one with a fusion.
const (
	opMatMul            graph.Op = "cpu.MatMul"
	opConv              graph.Op = "cpu.Conv"
	opDepthwise         graph.Op = "cpu.Depthwise"
	opConvTranspose     graph.Op = "cpu.ConvTranspose"
	opMaxPool           graph.Op = "cpu.MaxPool"
	opAveragePool       graph.Op = "cpu.AveragePool"
	opGlobalMaxPool     graph.Op = "cpu.GlobalMaxPool"
	opGlobalAveragePool graph.Op = "cpu.GlobalAveragePool"
)

var portableOps = map[graph.Op]graph.Op{
	opMatMul: "MatMul", opConv: "Conv", opDepthwise: "Conv", opMaxPool: "MaxPool", opAveragePool: "AveragePool",
	opConvTranspose: "ConvTranspose", opGlobalMaxPool: "GlobalMaxPool", opGlobalAveragePool: "GlobalAveragePool",
}

func privateOps() (all []ops.Op) {
	for name, portable := range portableOps {
		all = append(all, private(name, portable))
	}
	return append(all, chainOp, attentionOp, invertedOp, groupNormOp)
}

// The inputs of a private operator.
const (
	inLeft = iota
	inRight
	inBias     // one for each index of the last axis
	inResidual // of the output's shape
	privateInputs
)

// fusion is what a private operator does beyond its portable one. It computes
//
//	activation(scale·transpose(portable(transpose(left), transpose(right)), out) + bias + residual)
//
// where none of the transposes is carried out: kernels read and write through strides.
type fusion struct {
	left, right, out tensor.Perm // nil for none
	scale            float32
	activation       isa.Function // Copy for none
}

const fusionAttr = "fusion"

func fusionOf(n *graph.Node) fusion { return n.Attrs[fusionAttr].(fusion) }

// clamp returns the activation if it is one that microkernels apply while they hold the sums.
func (f fusion) clamp() isa.Range {
	if f.activation.Kind != isa.Clamp {
		return isa.Unbounded
	}
	return isa.Range{Min: f.activation.A, Max: f.activation.B}
}

// activates reports whether there is any other activation.
func (f fusion) activates() bool {
	return f.activation.Kind != isa.Copy && f.activation.Kind != isa.Clamp
}

// activate applies that, to a block that is still in the cache.
func (f fusion) activate(set isa.Set, block isa.Matrix, rows, cols int) {
	if f.activates() {
		set.Map(f.activation, block, block, rows, cols)
	}
}

// permuted is tensor.Permute for an order that may be nil.
func permuted[S ~[]E, E any](list S, perm tensor.Perm) S {
	if perm == nil {
		return list
	}
	return tensor.Permute(list, perm)
}

// private defines an operator by its portable one. That one's shape rule sees the shapes that the
// model has, so its errors are in the model's terms.
func private(name, portable graph.Op) ops.Op {
	return ops.Op{
		Name: name, T: ops.Float32s, AnyRank: true,
		Inputs: []ops.Input{
			inLeft: {Name: "left"}, inRight: {Name: "right", Optional: true},
			inBias: {Name: "bias", Optional: true}, inResidual: {Name: "residual", Optional: true},
		},
		Build: func(n *ops.Node) ops.Operator {
			f := graph.ReadAttr(n.AttrReader, fusionAttr, "a fusion", fusion{})
			rule := ops.Portable[portable].Build(n).Shape
			return ops.Operator{Shape: func(in []*graph.Fact) ([]graph.Shape, error) { return f.shape(rule, in) }}
		},
	}
}

func (f fusion) shape(rule ops.ShapeRule, in []*graph.Fact) ([]graph.Shape, error) {
	in = append(slices.Clone(in), make([]*graph.Fact, privateInputs-len(in))...)
	if err := seeThrough(in, f.left, f.right); err != nil {
		return nil, err
	}
	shapes, err := rule(in[:inBias])
	if err != nil {
		return nil, err
	}
	out := permuted(shapes[0], f.out)
	if bias := in[inBias]; bias != nil && bias.Ranked && bias.Shape.Count().Differs(out[len(out)-1]) {
		return nil, fmt.Errorf("the bias has shape %v, expected %v elements", bias.Shape, out[len(out)-1])
	}
	if residual := in[inResidual]; residual != nil && residual.Ranked && residual.Shape.Differs(out) {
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
