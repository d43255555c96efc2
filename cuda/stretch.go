package cuda

import (
	"fmt"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// opStretch broadcasts its first input to the shape of its second. Lowering checks the addend of
// a Gemm against a Shape, which only the host can run.
const opStretch graph.Op = "cuda.Stretch"

func init() { register(opStretch, family{build: buildCopy}) }

var stretchOp = ops.Op{
	Name: opStretch, T: ops.Float32s, Inputs: []ops.Input{{Name: "addend"}, {Name: "product"}},
	Build: func(*ops.Node) ops.Operator {
		return ops.Operator{
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				addend, product := in[0].Shape, in[1].Shape
				if both, err := ops.Broadcast(addend, product); err != nil || both.Differs(product) {
					return nil, fmt.Errorf("cannot add %v to its result %v", addend, product)
				}
				return []graph.Shape{product}, nil
			},
			Source: func(in []*tensor.Tensor, out tensor.Shape) ops.Source {
				return ops.Source{Shape: out, Strides: ops.BroadcastStrides(out, in[0].Shape)}
			},
		}
	},
}

// lowerStretch replaces Reshape(Expand(addend, Shape(product)), Shape(product)). The planner keeps the model's
// own Shapes on the host, so they are never seen here.
func lowerStretch(p *graph.Patch, n *graph.Node) []*graph.Value {
	shape, expand := n.Input(1).From("Shape"), n.Input(0).From("Expand")
	if n.Op != "Reshape" || shape == nil || expand == nil {
		return nil
	}
	return []*graph.Value{p.Add(opStretch, nil, expand.Inputs[0], shape.Inputs[0])}
}
