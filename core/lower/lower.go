// Package lower holds the rewrites of float32 nodes that every back end wants: convolutions and pools
// in a channels-last layout, products that take in what surrounds them, and attention that reads
// through the Transposes that part its heads.
//
// It is implementation, not public API.
package lower

import (
	"cmp"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/optimize"
	"github.com/plait-runtime/plait/core/tensor"
)

// Target describes a back end to the rewrites. Beside the operators that it names here, they make
// Transpose, Gather, Mul, Add, Shape, Expand and views.
type Target struct {
	// These are each a portable operator with a Fusion. Depthwise is a Conv that has one filter for
	// each channel. Only the first two take a residual, and the pools take nothing but their layout.
	MatMul, Conv, Depthwise, ConvTranspose                 graph.Op
	MaxPool, AveragePool, GlobalMaxPool, GlobalAveragePool graph.Op
	// GroupNorm is an InstanceNormalization whose channels lie along its "axis", which is any but the first.
	// Each element of its scale and bias is for a group of neighbouring channels, which are normalized together.
	GroupNorm graph.Op
	// Attention is the portable one with Heads.
	Attention graph.Op
	// Activates reports whether its products and convolutions can end in an activation. It declines none at all.
	Activates func(a Activation) bool
}

// fused returns the portable operator of each that has a Fusion.
func (t *Target) fused() map[graph.Op]graph.Op {
	return map[graph.Op]graph.Op{
		t.MatMul: "MatMul", t.Conv: "Conv", t.Depthwise: "Conv", t.ConvTranspose: "ConvTranspose",
		t.MaxPool: "MaxPool", t.AveragePool: "AveragePool", t.GlobalMaxPool: "GlobalMaxPool", t.GlobalAveragePool: "GlobalAveragePool",
	}
}

// Ops defines the target's operators, which have shape rules and no kernels.
func (t *Target) Ops() []ops.Op {
	all := []ops.Op{t.attentionOp(), t.groupNormOp()}
	for name, portable := range t.fused() {
		all = append(all, Fused(name, portable))
	}
	return all
}

// Arrange gives nodes the target's operators and layouts, together with the back end's own rules, and
// cancels the Transposes between them. It comes before Fuse, since a Transpose between two nodes hides
// that they could fuse.
func (t *Target) Arrange(g *graph.Graph, infer graph.Inference, own ...graph.Rule) error {
	return g.Rewrite(infer, slices.Concat(
		[]graph.Rule{absorbPad, t.lowerWindow, t.lowerInstanceNorm, t.lowerSpatialMean, t.lowerProduct, t.lowerAttention, lowerSquare},
		own, []graph.Rule{optimize.SinkTransposes, optimize.ReuseTransposes()})...)
}

// Fuse lets the target's operators take in the nodes around them, together with the back end's own rules.
func (t *Target) Fuse(g *graph.Graph, infer graph.Inference, own ...graph.Rule) error {
	err := g.Rewrite(infer, slices.Concat(
		[]graph.Rule{t.absorbTransposes, t.absorbHeads, t.fuseScale, t.fuseAddend, t.fuseActivation},
		own, []graph.Rule{t.fuseThroughReshape, optimize.HoistTransposes})...)
	if err == nil {
		optimize.ShareTransposes(g)
	}
	return err
}

// Portable returns a node, in no graph, whose portable operator does as much work as a lowered one.
// The count of a convolution's result is the same in any layout, and the rows of a product's left
// operand stay its last axis. Any other node is returned as it is.
func (t *Target) Portable(n *graph.Node) *graph.Node {
	_, isFused := n.Attrs[FusionAttr]
	like := *n
	switch {
	case n.Op == t.Attention:
		h := HeadsOf(n.Attrs)
		like.Op, like.Inputs, like.Outputs = ops.OpAttention, slices.Clone(n.Inputs), []*graph.Value{shapedAs(n.Outputs[0], h[outHeads].Inverse())}
		for i, perm := range h[:outHeads] {
			like.Inputs[i] = shapedAs(n.Inputs[i], perm)
		}
	case isFused:
		like.Op = cmp.Or(t.fused()[n.Op], n.Op)
	default:
		return n
	}
	return &like
}

// shapedAs returns a value that has the shape of a Transpose of v.
func shapedAs(v *graph.Value, perm tensor.Perm) *graph.Value {
	if !v.Ranked {
		return v
	}
	return &graph.Value{Fact: graph.Fact{Type: v.Type, Ranked: true, Shape: tensor.Permute(v.Shape, perm)}}
}

// IsFloat32 reports whether a node has one output, and that and all its inputs are float32.
func IsFloat32(n *graph.Node) bool {
	return len(n.Outputs) == 1 && !slices.ContainsFunc(slices.Concat(n.Inputs, n.Outputs), func(v *graph.Value) bool {
		return v != nil && v.Type != tensor.Float32
	})
}
