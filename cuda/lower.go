package cuda

import (
	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/lower"
	"github.com/plait-runtime/plait/core/ops"
)

// The private operators, which lower.Target describes.
const (
	opMatMul            graph.Op = "cuda.MatMul"
	opConv              graph.Op = "cuda.Conv"
	opDepthwise         graph.Op = "cuda.Depthwise"
	opConvTranspose     graph.Op = "cuda.ConvTranspose"
	opMaxPool           graph.Op = "cuda.MaxPool"
	opAveragePool       graph.Op = "cuda.AveragePool"
	opGlobalMaxPool     graph.Op = "cuda.GlobalMaxPool"
	opGlobalAveragePool graph.Op = "cuda.GlobalAveragePool"
	opGroupNorm         graph.Op = "cuda.GroupNormalization"
	opAttention         graph.Op = "cuda.Attention"
)

var lowering = &lower.Target{
	MatMul: opMatMul, Conv: opConv, Depthwise: opDepthwise, ConvTranspose: opConvTranspose,
	MaxPool: opMaxPool, AveragePool: opAveragePool, GlobalMaxPool: opGlobalMaxPool, GlobalAveragePool: opGlobalAveragePool,
	GroupNorm: opGroupNorm, Attention: opAttention,
	Activates: func(a lower.Activation) bool { return activationOf(a).kind > 0 },
}

// registry holds the portable operators, and those that lowering makes.
var registry = ops.Portable.With(lowering.Ops()...)

func (*target) Lower(g *graph.Graph) error {
	if err := lowering.Arrange(g, registry.Infer); err != nil {
		return err
	}
	return lowering.Fuse(g, registry.Infer)
}

func (*target) Load(n *graph.Node) backend.Load {
	portable := lowering.Portable(n)
	return backend.Estimate(portable, portable.Op)
}
