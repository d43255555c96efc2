package cpu

import (
	"cmp"
	"slices"
	"time"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
)

// A core of the last ten years does about this much in a nanosecond, on the tuned kernels.
const (
	productsPerNanosecond = 32
	bytesPerNanosecond    = 16
)

func (t *tuned) Cost(n *graph.Node) time.Duration {
	return t.Load(n).Time(productsPerNanosecond, bytesPerNanosecond)
}

// Load is that of the portable operators that a node stands for.
func (*tuned) Load(n *graph.Node) backend.Load {
	portable := target.Portable(n)
	load := backend.Estimate(portable, cmp.Or(codedPortables[n.Op], portable.Op))
	switch n.Op {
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
