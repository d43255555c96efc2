package cpu

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/optimize"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// inChannelsLast adds a private operator for a node, between the Transposes that give it its layout.
func inChannelsLast(p *graph.Patch, n *graph.Node, op graph.Op, attrs graph.Attrs, rank int, inputs ...*graph.Value) *graph.Value {
	to, back := tensor.ChannelsLast(rank), tensor.ChannelsLast(rank).Inverse()
	inputs = slices.Concat([]*graph.Value{p.Transpose(inputs[0], to)}, inputs[1:])
	like := &graph.Node{Op: op, Version: n.Version, Origin: n.Origin, Outputs: n.Outputs}
	return p.Transpose(p.Copy(like, attrs.With(fusionAttr, fusion{left: back, out: to, scale: 1}), inputs...)[0], back)
}

var windowOps = map[graph.Op]graph.Op{"Conv": opConv, "ConvTranspose": opConvTranspose, "MaxPool": opMaxPool, "AveragePool": opAveragePool}

// lowerWindow makes a convolution or a pool over up to three axes channels-last.
func lowerWindow(p *graph.Patch, n *graph.Node) []*graph.Value {
	op := windowOps[n.Op]
	if op == "" || !isFloat32(n) {
		return nil
	}
	attrs, inputs := n.Attrs.Reader(), slices.Clone(n.Inputs)
	rank := 2 + len(attrs.Ints("kernel_shape"))
	if op == opConv || op == opConvTranspose {
		rank = len(inputs[inRight].Shape)
	}
	phases := 1
	for _, stride := range attrs.Ints("strides") {
		phases = min(phases*stride, maxPhases+1)
	}
	if rank < 3 || rank > volumeRank || op == opConvTranspose && phases > maxPhases {
		return nil
	}
	own, groups := n.Attrs, attrs.Int("group", 1)
	if op == opConv && rank < volumeRank && groups > 1 && inputs[inRight].Shape[1].Is(1) {
		// A few filters on each channel would leave most of a panel empty, so the channels are repeated.
		switch x, filters := inputs[inLeft], inputs[inRight].Shape[0]; {
		case filters.Is(groups):
			op = opDepthwise
		case x.Ranked && x.Shape[1].Is(groups) && isMultiplied(filters, groups):
			count, _ := filters.Value()
			op, own, inputs[inLeft] = opDepthwise, own.With("group", int64(count)), repeatChannels(p, x, groups, count)
		}
	}
	return []*graph.Value{inChannelsLast(p, n, op, own, rank, inputs...)}
}

// isMultiplied reports whether each group has a few filters, and all are few enough to list.
func isMultiplied(filters graph.Dim, groups int) bool {
	count, known := filters.Value()
	return known && count > groups && count <= min(groups*isa.TileCols/2, 1<<16)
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
func lowerSpatialMean(p *graph.Patch, n *graph.Node) []*graph.Value {
	op := opGlobalAveragePool
	switch n.Op {
	case "GlobalMaxPool":
		op = opGlobalMaxPool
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
	y := inChannelsLast(p, n, op, nil, rank, x)
	if len(out.Shape) != rank {
		y = p.Add("Flatten", nil, y)
	}
	return []*graph.Value{y}
}

// lowerProduct makes one private operator of MatMul and Gemm. The addend of a Gemm becomes an Add,
// which fuses like any other.
func lowerProduct(p *graph.Patch, n *graph.Node) []*graph.Value {
	if n.Op != "MatMul" && n.Op != "Gemm" || !isFloat32(n) {
		return nil
	}
	attrs, left := n.Attrs.Reader(), n.Inputs[0]
	f := fusion{scale: attrs.Float("alpha", 1)}
	if n.Op == "Gemm" {
		f.left, f.right = tensor.Perm{0, 1}, tensor.Perm{0, 1}
	}
	if attrs.Bool("transA", false) {
		left = p.Transpose(left, tensor.Perm{1, 0})
	}
	if attrs.Bool("transB", false) {
		f.right = tensor.Perm{1, 0}
	}
	y := p.Add(opMatMul, graph.Attrs{fusionAttr: f}, left, n.Inputs[1])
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
