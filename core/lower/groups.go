package lower

import (
	"fmt"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/optimize"
)

func (t *Target) groupNormOp() ops.Op {
	return ops.Op{
		Name: t.GroupNorm, T: ops.Float32s, Inputs: []ops.Input{{Name: "input"}, {Name: "scale"}, {Name: "B"}},
		Build: func(n *ops.Node) ops.Operator {
			axis := n.Int("axis", 1)
			n.Ignore("epsilon")
			return ops.Operator{Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				x := in[0].Shape
				if groups, _ := in[1].Shape.Count().Value(); axis >= len(x) || groups == 0 || in[2].Shape.Differs(in[1].Shape) ||
					x[axis].FloorDiv(groups).Mul(graph.Fixed(groups)).Differs(x[axis]) {
					return nil, fmt.Errorf("the scale %v and the bias %v do not suit the input %v", in[1].Shape, in[2].Shape, x)
				}
				return []graph.Shape{x}, nil
			}}
		},
	}
}

// lowerInstanceNorm normalizes the source of a Transpose that leaves the batch first. A Reshape may
// come between them, if it keeps the batch and makes its channels of whole ones, as exporters write a
// GroupNormalization. The channels must be known.
func (t *Target) lowerInstanceNorm(p *graph.Patch, n *graph.Node) []*graph.Value {
	if n.Op != "InstanceNormalization" || !IsFloat32(n) || !n.Outputs[0].Ranked {
		return nil
	}
	x, shape := n.Inputs[0], n.Inputs[0].Shape
	reshape := x.From("Reshape")
	if reshape != nil {
		x = reshape.Inputs[0]
	}
	source, perm := optimize.Transposed(x)
	if len(perm) < 2 || perm[0] != 0 || !source.Ranked || !x.Shape[0].Equal(shape[0]) || !n.Inputs[1].Shape.Equal(shape[1:2]) {
		return nil
	}
	if counts, known := (graph.Shape{x.Shape[1], shape[1]}).Sizes(); !known || counts.Count() == 0 || counts[0]%counts[1] != 0 {
		return nil
	}
	y := p.Transpose(p.Add(t.GroupNorm, n.Attrs.With("axis", int64(perm[1])), source, n.Inputs[1], n.Inputs[2]), perm)
	if reshape != nil {
		return p.Copy(reshape, reshape.Attrs, y, reshape.Inputs[1])
	}
	return []*graph.Value{y}
}
