package cpu

import (
	"cmp"
	"slices"
	"time"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// A core of the last ten years does about this much in a nanosecond, on the tuned kernels.
const (
	productsPerNanosecond = 32
	bytesPerNanosecond    = 16
)

func (t *tuned) Cost(n *graph.Node) time.Duration {
	return t.Load(n).Time(productsPerNanosecond, bytesPerNanosecond)
}

// Load is that of the portable operators that a node stands for. The count of a convolution's
// result is the same in any layout, and the rows of a product's left operand stay its last axis.
func (*tuned) Load(n *graph.Node) backend.Load {
	load := backend.Estimate(n, cmp.Or(portableOps[n.Op], codedPortables[n.Op], n.Op))
	switch n.Op {
	case opAttention:
		h, portable := n.Attrs[headsAttr].(heads), *n
		portable.Inputs, portable.Outputs = slices.Clone(n.Inputs), []*graph.Value{shapedAs(n.Outputs[0], h[outHeads].Inverse())}
		for i, perm := range h[:outHeads] {
			portable.Inputs[i] = shapedAs(n.Inputs[i], perm)
		}
		load.Products = backend.Estimate(&portable, ops.OpAttention).Products
	case opIntegerMatMul:
		load = backend.Estimate(n, "MatMulInteger")
	case opInverted:
		for stage, image := range [...]*graph.Value{expansion: n.Inputs[0], filtering: n.Outputs[0], projection: n.Outputs[0]} {
			if weights := n.Input(weightsOf(stage)); weights != nil && image.Ranked {
				load.Products += backend.Count(slices.Concat(image.Shape[:3], weights.Shape))
			}
		}
	}
	return load
}

// shapedAs returns a value that has the shape of a Transpose of v.
func shapedAs(v *graph.Value, perm tensor.Perm) *graph.Value {
	if !v.Ranked {
		return v
	}
	return &graph.Value{Fact: graph.Fact{Ranked: true, Shape: tensor.Permute(v.Shape, perm)}}
}
