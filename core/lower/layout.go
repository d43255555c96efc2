package lower

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/optimize"
	"github.com/plait-runtime/plait/core/tensor"
)

// InChannelsLast adds a fused operator for a node, between the Transposes that give it its layout.
func InChannelsLast(p *graph.Patch, n *graph.Node, op graph.Op, attrs graph.Attrs, rank int, inputs ...*graph.Value) *graph.Value {
	to, back := tensor.ChannelsLast(rank), tensor.ChannelsLast(rank).Inverse()
	inputs = slices.Concat([]*graph.Value{p.Transpose(inputs[0], to)}, inputs[1:])
	like := &graph.Node{Op: op, Version: n.Version, Origin: n.Origin, Outputs: n.Outputs}
	return p.Transpose(p.Copy(like, attrs.With(FusionAttr, Fusion{Left: back, Out: to, Scale: 1}), inputs...)[0], back)
}

const (
	// VolumeRank is that of a tensor with three spatial axes, the most that a lowered window has.
	VolumeRank = 5
	// maxPhases bounds the product of the strides of a ConvTranspose that is lowered.
	maxPhases = 1 << 12
	// fewFilters, in each group, are too few for a product.
	fewFilters = 8
)

// Windowed reports whether a portable node is a convolution or a pool that is made channels-last.
func Windowed(n *graph.Node) bool {
	if n.Op != "Conv" && n.Op != "ConvTranspose" && n.Op != "MaxPool" && n.Op != "AveragePool" || !IsFloat32(n) {
		return false
	}
	rank, phases := windowRank(n), 1
	for _, stride := range n.Attrs.Reader().Ints("strides") {
		phases = min(phases*stride, maxPhases+1)
	}
	return rank >= 3 && rank <= VolumeRank && (n.Op != "ConvTranspose" || phases <= maxPhases)
}

func windowRank(n *graph.Node) int {
	if filters := n.Input(Right); filters != nil {
		return len(filters.Shape)
	}
	return 2 + len(n.Attrs.Reader().Ints("kernel_shape"))
}

// lowerWindow makes a convolution or a pool over up to three axes channels-last.
func (t *Target) lowerWindow(p *graph.Patch, n *graph.Node) []*graph.Value {
	if !Windowed(n) {
		return nil
	}
	op := map[graph.Op]graph.Op{"Conv": t.Conv, "ConvTranspose": t.ConvTranspose, "MaxPool": t.MaxPool, "AveragePool": t.AveragePool}[n.Op]
	rank, inputs := windowRank(n), slices.Clone(n.Inputs)
	own, groups := n.Attrs, n.Attrs.Reader().Int("group", 1)
	if op == t.Conv && rank < VolumeRank && groups > 1 && inputs[Right].Shape[1].Is(1) {
		// A few filters on each channel would leave most of a tile empty, so the channels are repeated.
		switch x, filters := inputs[Left], inputs[Right].Shape[0]; {
		case filters.Is(groups):
			op = t.Depthwise
		case x.Ranked && x.Shape[1].Is(groups) && isMultiplied(filters, groups):
			count, _ := filters.Value()
			op, own, inputs[Left] = t.Depthwise, own.With("group", int64(count)), repeatChannels(p, x, groups, count)
		}
	}
	return []*graph.Value{InChannelsLast(p, n, op, own, rank, inputs...)}
}

// isMultiplied reports whether each group has a few filters, and all are few enough to list.
func isMultiplied(filters graph.Dim, groups int) bool {
	count, known := filters.Value()
	return known && count > groups && count <= min(groups*fewFilters, 1<<16)
}

func repeatChannels(p *graph.Patch, x *graph.Value, from, to int) *graph.Value {
	indices, last := make([]int, to), tensor.ChannelsLast(len(x.Shape))
	for i := range indices {
		indices[i] = i * from / to
	}
	return p.Transpose(p.Add("Gather", graph.Attrs{"axis": int64(-1)}, p.Transpose(x, last), graph.Ints(indices...)), last.Inverse())
}

// lowerSpatialMean does the same for a reduction of all the spatial axes, if its input is
// channels-last already. Any other is read in order by the plain kernel.
func (t *Target) lowerSpatialMean(p *graph.Patch, n *graph.Node) []*graph.Value {
	op := t.GlobalAveragePool
	switch n.Op {
	case "GlobalMaxPool":
		op = t.GlobalMaxPool
	case "GlobalAveragePool":
	case "ReduceMean":
		if reduced, ok := optimize.ReducedAxes(n); !ok || slices.Index(reduced, true) != 2 || slices.Contains(reduced[2:], false) {
			return nil
		}
	default:
		return nil
	}
	x, out := n.Inputs[0], n.Outputs[0]
	rank := len(x.Shape)
	if _, perm := optimize.Transposed(x); rank < 3 || x.Type != tensor.Float32 || !slices.Equal(perm, tensor.ChannelsLast(rank).Inverse()) {
		return nil
	}
	y := InChannelsLast(p, n, op, nil, rank, x)
	if len(out.Shape) != rank {
		y = p.Add("Flatten", nil, y)
	}
	return []*graph.Value{y}
}

// lowerProduct makes one fused operator of MatMul and Gemm. The addend of a Gemm becomes an Add,
// which fuses like any other.
func (t *Target) lowerProduct(p *graph.Patch, n *graph.Node) []*graph.Value {
	if n.Op != "MatMul" && n.Op != "Gemm" || !IsFloat32(n) {
		return nil
	}
	attrs, left := n.Attrs.Reader(), n.Inputs[0]
	f := Fusion{Scale: attrs.Float("alpha", 1)}
	if n.Op == "Gemm" {
		f.Left, f.Right = tensor.Perm{0, 1}, tensor.Perm{0, 1}
	}
	if attrs.Bool("transA", false) {
		left = p.Transpose(left, tensor.Perm{1, 0})
	}
	if attrs.Bool("transB", false) {
		f.Right = tensor.Perm{1, 0}
	}
	y := p.Add(t.MatMul, graph.Attrs{FusionAttr: f}, left, n.Inputs[1])
	if addend, beta := n.Input(2), attrs.Float("beta", 1); addend != nil && beta != 0 {
		if beta != 1 {
			addend = p.Add("Mul", nil, addend, graph.Number(tensor.Float32, beta))
		}
		if !addend.Ranked || !addend.Shape.Within(y.Shape) {
			// An Add would broadcast the product as well, so have the run check that it does not.
			shape := p.Add("Shape", nil, y)
			addend = p.Add("Reshape", graph.Attrs{"allowzero": int64(1)}, p.Add("Expand", nil, addend, shape), shape)
		}
		y = p.Add("Add", nil, y, addend)
	}
	return []*graph.Value{y}
}

// lowerSquare writes x² as x·x, which is the same to the last bit, and x³ and x⁴ likewise.
func lowerSquare(p *graph.Patch, n *graph.Node) []*graph.Value {
	exponent, ok := exponentOf(n)
	if !ok || exponent != 2 && exponent != 3 && exponent != 4 {
		return nil
	}
	y := n.Inputs[0]
	for range int(exponent) - 1 {
		y = p.Add("Mul", nil, y, n.Inputs[0])
	}
	return []*graph.Value{y}
}
