package cpu

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/optimize"
	"github.com/plait-runtime/plait/core/tensor"
)

// opAttention is the portable attention, which reads and writes through the Transposes that part
// its heads.
const opAttention graph.Op = "cpu.Attention"

const headsAttr = "heads"

// heads is the transposes of Q, K and V and then of the output. The rows of each stay dense.
type heads [4]tensor.Perm

const outHeads = 3

var attentionOp = func() ops.Op {
	op := *ops.Portable[ops.OpAttention]
	portable := op.Build
	op.Name, op.Build = opAttention, func(n *ops.Node) ops.Operator {
		h, rule := graph.ReadAttr(n.AttrReader, headsAttr, "transposes", heads{}), portable(n).Shape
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
}()

// lowerAttention gives float32 attention its private operator, as yet without transposes.
func lowerAttention(p *graph.Patch, n *graph.Node) []*graph.Value {
	if n.Op != ops.OpAttention || n.Outputs[0].Type != tensor.Float32 {
		return nil
	}
	same := tensor.Unpermuted(4)
	return []*graph.Value{p.Add(opAttention, n.Attrs.With(headsAttr, heads{same, same, same, same}), n.Inputs...)}
}

// absorbHeads takes the Transposes around attention into it, if they leave the last axis where it is.
// One that follows it must be its only reader.
func absorbHeads(p *graph.Patch, n *graph.Node) []*graph.Value {
	suits := func(perm tensor.Perm) bool { return len(perm) == 4 && keepsRows(perm) }
	if n.Op == opAttention {
		h, inputs := n.Attrs[headsAttr].(heads), slices.Clone(n.Inputs)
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
	if attention := source.From(opAttention); attention != nil && suits(perm) && source.UsedOnce() {
		h := attention.Attrs[headsAttr].(heads)
		h[outHeads] = tensor.Permute(h[outHeads], perm)
		return p.Copy(attention, attention.Attrs.With(headsAttr, h), attention.Inputs...)
	}
	return nil
}
