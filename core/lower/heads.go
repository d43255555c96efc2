package lower

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/optimize"
	"github.com/plait-runtime/plait/core/tensor"
)

const headsAttr = "heads"

// Heads is the transposes of Q, K and V and then of the output, through which a lowered attention
// reads and writes. The rows of each stay dense.
type Heads [4]tensor.Perm

// HeadsOf returns those among the attributes of a lowered attention.
func HeadsOf(attrs graph.Attrs) Heads { return attrs[headsAttr].(Heads) }

// Stacks returns Q, K, V, the mask and the output as the portable attention sees them, with strides
// of 0 where they broadcast. A mask has strides alone, and none if it is absent.
func (h Heads) Stacks(in []*tensor.Tensor, out tensor.Shape) (q, k, v, mask, y Stack) {
	for i, operand := range []*Stack{&q, &k, &v} {
		if *operand = StackOf(in[i].Shape, h[i]); operand.Shape[0] == 1 {
			operand.Strides[0] = 0
		}
	}
	if len(in) > ops.AttentionMask && in[ops.AttentionMask] != nil {
		mask.Strides = ops.BroadcastStrides(out, in[ops.AttentionMask].Shape)
	}
	return q, k, v, mask, StackOf(out, h[outHeads].Inverse())
}

const outHeads = 3

func (t *Target) attentionOp() ops.Op {
	op := *ops.Portable[ops.OpAttention]
	portable := op.Build
	op.Name, op.Build = t.Attention, func(n *ops.Node) ops.Operator {
		h, rule := graph.ReadAttr(n.AttrReader, headsAttr, "transposes", Heads{}), portable(n).Shape
		return ops.Operator{Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
			in = slices.Clone(in)
			if err := seeThrough(in, h[:outHeads]...); err != nil {
				return nil, err
			}
			shapes, err := rule(in)
			if err != nil {
				return nil, err
			}
			return []graph.Shape{tensor.Permute(shapes[0], h[outHeads])}, nil
		}}
	}
	return op
}

// lowerAttention gives float32 attention its own operator, as yet without transposes.
func (t *Target) lowerAttention(p *graph.Patch, n *graph.Node) []*graph.Value {
	if n.Op != ops.OpAttention || n.Outputs[0].Type != tensor.Float32 {
		return nil
	}
	same := tensor.Unpermuted(4)
	return []*graph.Value{p.Add(t.Attention, n.Attrs.With(headsAttr, Heads{same, same, same, same}), n.Inputs...)}
}

// absorbHeads takes the Transposes around attention into it, if they leave the last axis where it is.
// One that follows it must be its only reader.
func (t *Target) absorbHeads(p *graph.Patch, n *graph.Node) []*graph.Value {
	suits := func(perm tensor.Perm) bool { return len(perm) == 4 && keepsRows(perm) }
	if n.Op == t.Attention {
		h, inputs := HeadsOf(n.Attrs), slices.Clone(n.Inputs)
		for i := range outHeads {
			if source, perm := optimize.Transposed(inputs[i]); suits(perm) {
				inputs[i], h[i] = source, tensor.Permute(perm, h[i])
			}
		}
		if !slices.Equal(inputs, n.Inputs) {
			return p.Copy(n, n.Attrs.With(headsAttr, h), inputs...)
		}
	}
	source, perm := optimize.Transposed(n.Outputs[0])
	if attention := source.From(t.Attention); attention != nil && suits(perm) && source.UsedOnce() {
		h := HeadsOf(attention.Attrs)
		h[outHeads] = tensor.Permute(h[outHeads], perm)
		return p.Copy(attention, attention.Attrs.With(headsAttr, h), attention.Inputs...)
	}
	return nil
}
