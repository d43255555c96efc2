package lower

import (
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/optimize"
	"github.com/plait-runtime/plait/core/tensor"
)

// fusible is a fused node that a rule may give more to do.
type fusible struct {
	Fusion
	node   *graph.Node
	inputs [fusedInputs]*graph.Value
}

func open(n *graph.Node) *fusible {
	f := &fusible{Fusion: FusionOf(n.Attrs), node: n}
	copy(f.inputs[:], n.Inputs)
	return f
}

// behind returns the node that computes v, if it is one of the operators, nothing else reads it,
// and it has no activation yet, which comes last.
func behind(v *graph.Value, ops ...graph.Op) *fusible {
	n := v.From(ops...)
	if n == nil || !v.UsedOnce() || FusionOf(n.Attrs).Activation.Op != "" {
		return nil
	}
	return open(n)
}

func (f *fusible) add(p *graph.Patch) []*graph.Value {
	return p.Copy(f.node, f.node.Attrs.With(FusionAttr, f.Fusion), f.inputs[:]...)
}

// absorbTransposes lets a product read and write through strides, in place of the Transposes around
// it, as those of attention are. The rows of its left operand and of its result must stay dense.
func (t *Target) absorbTransposes(p *graph.Patch, n *graph.Node) []*graph.Value {
	if n.Op == t.MatMul {
		f := open(n)
		if source, perm := optimize.Transposed(f.inputs[Left]); len(perm) > 1 && keepsRows(perm) && fits(f.Left, perm) {
			f.inputs[Left], f.Left = source, permuted(perm, f.Left)
			return f.add(p)
		}
		if source, perm := optimize.Transposed(f.inputs[Right]); len(perm) > 1 && fits(f.Right, perm) {
			f.inputs[Right], f.Right = source, permuted(perm, f.Right)
			return f.add(p)
		}
	}
	if source, perm := optimize.Transposed(n.Outputs[0]); len(perm) > 1 && keepsRows(perm) {
		if f := behind(source, t.MatMul); f != nil && f.ofMatrices() && f.Out == nil && f.inputs[Residual] == nil {
			f.Out = perm
			return f.add(p)
		}
	}
	return nil
}

func keepsRows(perm tensor.Perm) bool { return perm[len(perm)-1] == len(perm)-1 }

func fits(outer, inner tensor.Perm) bool { return outer == nil || len(outer) == len(inner) }

// ofMatrices reports whether neither operand is a vector, so that the result ends in rows and columns.
func (f *fusible) ofMatrices() bool {
	return len(f.inputs[Left].Shape) > 1 && len(f.inputs[Right].Shape) > 1
}

// fuseScale takes a constant factor or divisor into a product that adds nothing yet.
func (t *Target) fuseScale(p *graph.Patch, n *graph.Node) []*graph.Value {
	for y, operand := range optimize.Operands(n, "Mul", "Div") {
		factor, ok := operand.Scalar()
		f := behind(y, t.MatMul)
		if !ok || f == nil || f.inputs[Bias] != nil || f.inputs[Residual] != nil || !y.SameShape(&n.Outputs[0].Fact) {
			continue
		}
		if n.Op == "Div" {
			if y != n.Inputs[0] {
				continue
			}
			factor = 1 / factor
		}
		// A scale at the edge of the range would not do what its factors do one after the other.
		if scale := float64(f.Scale) * factor; math.Abs(scale) > 1e-30 && math.Abs(scale) < 1e30 {
			f.Scale = float32(scale)
			return f.add(p)
		}
	}
	return nil
}

// fuseAddend takes an addend into a product or a convolution: as its bias if it has an element for
// each index of the last axis, or as its residual if it has the shape of the result.
func (t *Target) fuseAddend(p *graph.Patch, n *graph.Node) []*graph.Value {
	for y, addend := range optimize.Operands(n, "Add") {
		f := behind(y, t.MatMul, t.Conv, t.Depthwise, t.ConvTranspose)
		if f == nil || !f.ofMatrices() || !y.SameShape(&n.Outputs[0].Fact) {
			continue
		}
		cols, rank := y.Shape[len(y.Shape)-1], len(addend.Shape)
		switch {
		case f.inputs[Bias] == nil && rank > 0 && addend.Shape[rank-1].Equal(cols) && addend.Shape[:rank-1].Count().Is(1):
			f.inputs[Bias] = addend
		case f.inputs[Residual] == nil && (f.node.Op == t.MatMul || f.node.Op == t.Conv) && addend.SameShape(&y.Fact):
			f.inputs[Residual] = addend
		default:
			continue
		}
		return f.add(p)
	}
	return nil
}

// fuseActivation takes a function of each element into the product or the convolution before it,
// if nothing else reads that, it has no activation yet, and the function's parameters are constant.
func (t *Target) fuseActivation(p *graph.Patch, n *graph.Node) []*graph.Value {
	f := behind(n.Input(0), t.MatMul, t.Conv, t.Depthwise, t.ConvTranspose)
	if f == nil {
		return nil
	}
	if f.Activation = ActivationOf(n); !t.Activates(f.Activation) {
		return nil
	}
	return f.add(p)
}

// fuseThroughReshape moves a function of each element, or an addend of the same shape, before the Reshape
// of a product that nothing else reads, from where it fuses.
func (t *Target) fuseThroughReshape(p *graph.Patch, n *graph.Node) []*graph.Value {
	for i, v := range n.Inputs[:min(2, len(n.Inputs))] {
		reshape := v.From("Reshape")
		if reshape == nil || !v.UsedOnce() || !v.SameShape(&n.Outputs[0].Fact) {
			continue
		}
		y, inputs := reshape.Inputs[0], slices.Clone(n.Inputs)
		f := behind(y, t.MatMul)
		switch {
		case f == nil:
			continue
		case i == 0 && t.Activates(ActivationOf(n)) && !slices.ContainsFunc(inputs[1:], func(v *graph.Value) bool { return v != nil && len(v.Shape) > 0 }):
		case n.Op == "Add" && f.ofMatrices() && f.inputs[Residual] == nil && inputs[1-i].SameShape(&v.Fact):
			target := optimize.ConstantTarget(v.Shape, y.Shape)
			if target == nil {
				continue
			}
			inputs[1-i] = p.Add("Reshape", nil, inputs[1-i], target)
		default:
			continue
		}
		inputs[i] = y
		return p.Copy(reshape, reshape.Attrs, p.Copy(n, n.Attrs, inputs...)[0], reshape.Inputs[1])
	}
	return nil
}
