package cpu

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/lower"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// The private operators for float32, which lower.Target describes.
const (
	opMatMul            graph.Op = "cpu.MatMul"
	opConv              graph.Op = "cpu.Conv"
	opDepthwise         graph.Op = "cpu.Depthwise"
	opConvTranspose     graph.Op = "cpu.ConvTranspose"
	opMaxPool           graph.Op = "cpu.MaxPool"
	opAveragePool       graph.Op = "cpu.AveragePool"
	opGlobalMaxPool     graph.Op = "cpu.GlobalMaxPool"
	opGlobalAveragePool graph.Op = "cpu.GlobalAveragePool"
	opGroupNorm         graph.Op = "cpu.GroupNormalization"
	opAttention         graph.Op = "cpu.Attention"
)

var target = &lower.Target{
	MatMul: opMatMul, Conv: opConv, Depthwise: opDepthwise, ConvTranspose: opConvTranspose,
	MaxPool: opMaxPool, AveragePool: opAveragePool, GlobalMaxPool: opGlobalMaxPool, GlobalAveragePool: opGlobalAveragePool,
	GroupNorm: opGroupNorm, Attention: opAttention,
	Activates: func(a lower.Activation) bool { return kinds[a.Op] != isa.Copy },
}

// The inputs of a private operator.
const (
	inLeft     = lower.Left
	inRight    = lower.Right
	inBias     = lower.Bias
	inResidual = lower.Residual
)

// fusion has its activation as the microkernels name it.
type fusion struct {
	lower.Fusion
	activation isa.Function // Copy for none
}

func fusionOf(n *graph.Node) fusion { return fusionIn(n.Attrs) }

func fusionIn(attrs graph.Attrs) fusion {
	f := lower.FusionOf(attrs)
	return fusion{f, functionFor(f.Activation)}
}

// clamp returns the activation if it is one that microkernels apply while they hold the sums.
func (f *fusion) clamp() isa.Range {
	if f.activation.Kind != isa.Clamp {
		return isa.Unbounded
	}
	return isa.Range{Min: f.activation.A, Max: f.activation.B}
}

// activates reports whether there is any other activation.
func (f *fusion) activates() bool {
	return f.activation.Kind != isa.Copy && f.activation.Kind != isa.Clamp
}

// activate applies that, to a block that is still in the cache.
func (f *fusion) activate(set isa.Set, block isa.Matrix, rows, cols int) {
	if f.activates() {
		set.Map(f.activation, block, block, rows, cols)
	}
}
