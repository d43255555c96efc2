package optimize

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// regrouping is some axes of the source, and the axes of a Reshape's result that have their elements.
type regrouping struct{ from, to []int }

// longAxes returns the axes whose sizes may be other than 1.
func longAxes(shape graph.Shape) []int {
	return slices.DeleteFunc(tensor.FirstAxes(len(shape)), func(axis int) bool { return shape[axis].Is(1) })
}

// regroup returns the smallest groups of axes that the node splits or merges, or nil unless those of
// each group are neighbours in the source, in their order. Axes of size 1 are in no group.
func (s sinking) regroup() (groups []regrouping) {
	in, out := s.node.Inputs[0].Shape, s.node.Outputs[0].Shape
	ins, outs, sources := longAxes(in), longAxes(out), longAxes(s.source.Shape)
	if in.Count().Is(0) || out.Count().Is(0) {
		return nil
	}
	var g regrouping
	for had, has := graph.Fixed(1), graph.Fixed(1); len(ins)+len(outs) > 0; {
		switch _, divides := has.Quotient(had); {
		case divides && len(ins) > 0:
			axis := s.perm[ins[0]]
			if len(g.from) > 0 && slices.Index(sources, axis) != slices.Index(sources, g.from[0])+len(g.from) {
				return nil
			}
			g.from, had, ins = append(g.from, axis), had.Mul(in[ins[0]]), ins[1:]
		case len(outs) > 0:
			g.to, has, outs = append(g.to, outs[0]), has.Mul(out[outs[0]]), outs[1:]
		default:
			return nil
		}
		if had.Equal(has) {
			groups, g, had, has = append(groups, g), regrouping{}, graph.Fixed(1), graph.Fixed(1)
		}
	}
	if g.from != nil || g.to != nil {
		return nil
	}
	return groups
}

// reshape sinks through a change of shape that moves whole groups of axes.
func (s sinking) reshape() []*graph.Value {
	groups, out := s.regroup(), s.node.Outputs[0].Shape
	if groups == nil {
		return s.shuffle()
	}
	// Axes of size 1 stay first if they are, and else go with the next group, or with the last.
	order := tensor.Perm(tensor.FirstAxes(groups[0].to[0]))
	next := len(order)
	for i := range groups {
		end := slices.Max(groups[i].to) + 1
		if i == len(groups)-1 {
			end = len(out)
		}
		groups[i].to, next = tensor.FirstAxes(end)[next:], end
	}
	slices.SortFunc(groups, func(a, b regrouping) int { return a.from[0] - b.from[0] })
	for _, g := range groups {
		order = append(order, g.to...)
	}
	if y := s.reshaped(order, groups); y != nil {
		return only(s.transposed(y, order.Inverse()))
	}
	return nil
}

// shuffle sinks through a Reshape that merges the last two axes of the source the other way round, as
// a shuffle of channels does, if they are not last in its result. What it leaves behind swaps only those.
func (s sinking) shuffle() []*graph.Value {
	last := len(s.perm) - 1
	i := slices.Index(s.perm, last)
	if i+1 >= last || s.perm[i+1] != last-1 {
		return nil
	}
	swap := append(tensor.Unpermuted(last-1), last, last-1)
	s.source, s.perm = s.Transpose(s.source, swap), tensor.Permute(swap, s.perm)
	return s.reshape()
}

// reshaped gives the source the sizes of the node's result, in the given order. It returns nil if
// several are free, and one of them is not that of a whole group.
func (s sinking) reshaped(order tensor.Perm, groups []regrouping) *graph.Value {
	shape := tensor.Permute(s.node.Outputs[0].Shape, order)
	if target := ConstantTarget(s.source.Shape, shape); target != nil {
		return s.Add("Reshape", nil, s.source, target)
	}
	sizes := make([]*graph.Value, len(shape))
	for i, dim := range shape {
		if size, known := dim.Value(); known {
			sizes[i] = graph.Ints(size)
			continue
		}
		g := groups[slices.IndexFunc(groups, func(g regrouping) bool { return slices.Contains(g.to, order[i]) })]
		if !tensor.Permute(s.source.Shape, g.from).Count().Equal(dim) {
			return nil
		}
		sizes[i] = s.Add("ReduceProd", nil, s.sizes(g.from...))
	}
	return s.Add("Reshape", graph.Attrs{"allowzero": int64(1)}, s.source, s.Add("Concat", graph.Attrs{"axis": int64(0)}, sizes...))
}

// undoReshape drops two Reshapes that end with the shape that they began with.
func undoReshape(n *graph.Node) []*graph.Value {
	if first := n.Input(0).From("Reshape"); n.Op == "Reshape" && first != nil && first.Inputs[0].SameShape(&n.Outputs[0].Fact) {
		return only(first.Inputs[0])
	}
	return nil
}

// depthToSpace moves the blocks within a channels-last source, of a known number of channels.
func (s sinking) depthToSpace() []*graph.Value {
	attrs := s.node.Attrs.Reader()
	side := attrs.Int("blocksize", 1)
	channels, known := s.node.Outputs[0].Shape[1].Value()
	if !known || channels == 0 || !slices.Equal(s.perm, tensor.ChannelsLast(4).Inverse()) {
		return nil
	}
	blocks, perm := graph.Ints(0, 0, 0, side, side, channels), tensor.Perm{0, 1, 3, 2, 4, 5}
	if attrs.Text("mode", "DCR") == "CRD" {
		blocks, perm = graph.Ints(0, 0, 0, channels, side, side), tensor.Perm{0, 1, 4, 2, 5, 3}
	}
	return s.mergeBlocks(s.Transpose(s.Add("Reshape", nil, s.source, blocks), perm), 2, 2, 1)
}

// spaceToDepth does the reverse, for an image of a known size.
func (s sinking) spaceToDepth() []*graph.Value {
	side := s.node.Attrs.Reader().Int("blocksize", 1)
	out, known := s.node.Outputs[0].Shape[1:].Sizes()
	if !known || out.Count() == 0 || !slices.Equal(s.perm, tensor.ChannelsLast(4).Inverse()) {
		return nil
	}
	blocks := s.Add("Reshape", nil, s.source, graph.Ints(0, out[1], side, out[2], side, out[0]/side/side))
	return s.mergeBlocks(s.Transpose(blocks, tensor.Perm{0, 1, 3, 2, 4, 5}), 1, 1, 3)
}

// mergeBlocks returns the node's result, whose height, width and channels are each so many axes of blocks.
func (s sinking) mergeBlocks(blocks *graph.Value, counts ...int) []*graph.Value {
	s.source = blocks
	groups, axes := []regrouping{{[]int{0}, []int{0}}}, tensor.FirstAxes(len(blocks.Shape))[1:]
	for i, to := range []int{2, 3, 1} {
		groups, axes = append(groups, regrouping{axes[:counts[i]], []int{to}}), axes[counts[i]:]
	}
	if y := s.reshaped(tensor.ChannelsLast(4), groups); y != nil {
		return only(s.Transpose(y, s.perm))
	}
	return nil
}
