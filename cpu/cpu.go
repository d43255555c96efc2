// Package cpu is the tuned CPU back end.
//
// It lowers float32 convolutions and pools to a channels-last layout, fuses what follows a product
// into it, and runs these and the common elementwise and row operators on assembly microkernels.
// Every other node keeps its plain kernel.
//
// It is implementation, not public API.
package cpu

import (
	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/lower"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/weights"
	"github.com/plait-runtime/plait/cpu/internal/isa"
	"github.com/plait-runtime/plait/cpu/internal/x86"
)

// New returns the best back end for this processor, which tiles its work for that many threads.
func New(threads int) backend.Backend {
	if set := x86.Set(); set != nil {
		return &tuned{set: set, threads: threads}
	}
	return backend.Portable{}
}

type tuned struct {
	backend.Portable
	set     isa.Set
	threads int
}

// registry holds the portable operators, and those that lowering makes.
var registry = ops.Portable.With(target.Ops()...).With(chainOp, invertedOp).With(quantizedOps()...)

func (t *tuned) Lower(g *graph.Graph) error {
	if err := target.Arrange(g, registry.Infer, t.lowerIntegerProduct, lowerIntegerMaxPool, sinkThroughCoding); err != nil {
		return err
	}
	if err := g.Rewrite(registry.Infer, lowerCoding, readLevels); err != nil {
		return err
	}
	if err := target.Fuse(g, registry.Infer, fuseRescale, fuseStep, fuseEncoding); err != nil {
		return err
	}
	// These take only what the products have left, and products that are complete.
	return g.Rewrite(registry.Infer, fuseChain, t.fuseInverted, readCodes)
}

// site is a node that is being given a kernel.
type site struct {
	*tuned
	node     *graph.Node
	operator *ops.Operator
	store    *weights.Store
}

// kernel returns the node's kernel, with the given way to compute.
func (s site) kernel(tile ops.Tiling) *kernel.Kernel {
	return s.operator.KernelWith(s.set.Name(), tile)
}

// builders holds the tuned kernels. A builder returns nil for a node that it does not serve.
var builders = map[graph.Op]func(s site) (*kernel.Kernel, error){
	opMatMul: buildMatMul, opConv: buildAnyConv, opConvTranspose: buildConvTranspose, opDepthwise: buildDepthwise,
	opMaxPool: buildPool, opAveragePool: buildPool, opGroupNorm: buildInstanceNorm, "InstanceNormalization": buildInstanceNorm,
	"Softmax": buildSoftmax, "LogSoftmax": buildSoftmax, "LayerNormalization": buildNormalization, "RMSNormalization": buildNormalization,
	"Transpose": buildTranspose, opInverted: buildInverted,
}

// mixedBuilders is builders for nodes that have other types beside float32, or several outputs.
// They check the types themselves.
var mixedBuilders = map[graph.Op]func(s site) (*kernel.Kernel, error){
	opAttention: buildAttention, "RNN": buildRecurrent, "GRU": buildRecurrent, "LSTM": buildRecurrent, "Resize": buildResize,
	"Pad":    buildRowPad,
	opRecode: buildRecode, opCenter: buildCenter, "DynamicQuantizeLinear": buildDynamicQuantize,
	opIntegerMatMul: buildIntegerMatMul, opIntegerConv: buildIntegerConv, ops.MatMulNBits: buildLowBits,
	opIntegerDepthwise: buildIntegerDepthwise, opIntegerMaxPool: buildIntegerMaxPool,
}

// Witness is given each kernel that is built, and may change it. Only tests set it.
var Witness func(k *kernel.Kernel)

func (t *tuned) Build(n *graph.Node, store *weights.Store) (*kernel.Kernel, error) {
	k, err := t.build(n, store)
	if err == nil && Witness != nil {
		Witness(k)
	}
	return k, err
}

func (t *tuned) build(n *graph.Node, store *weights.Store) (*kernel.Kernel, error) {
	operator, err := registry.Build(n)
	if err != nil {
		return nil, err
	}
	build := mixedBuilders[n.Op]
	if build == nil && lower.IsFloat32(n) {
		if build = builders[n.Op]; build == nil {
			build = buildChain
		}
	}
	if build != nil {
		if k, err := build(site{t, n, operator, store}); k != nil || err != nil {
			return k, err
		}
	}
	return operator.Kernel(), nil
}

// floats returns the elements of a tensor, or nil for an absent one.
func floats(t *tensor.Tensor) []float32 {
	if t == nil {
		return nil
	}
	return tensor.Elements[float32](t)
}
