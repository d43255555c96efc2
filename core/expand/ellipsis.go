package expand

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// overAnyEllipsis is sumProducts where only a run tells how many axes an ellipsis stands for.
// Each is broadcast to the sizes of all, and merged into one axis.
func overAnyEllipsis(n *Node, terms []term, output []label) *graph.Value {
	all := graph.Constant(tensor.Scalar(false))
	for _, t := range terms {
		if e, found := ellipsisIn(t.labels); found {
			_, own, _ := e.sizes(n, t.Value)
			all = n.Add("Expand", nil, all, own)
		}
	}
	common := n.Add("Shape", nil, all)
	for i, t := range terms {
		if e, found := ellipsisIn(t.labels); found {
			before, own, after := e.sizes(n, t.Value)
			aligned := n.Reshape(t.Value, before, n.ones(n.Add("Sub", nil, n.rank(all), n.Add("Shape", nil, own))), own, after)
			whole := n.Add("Expand", nil, aligned, n.List(before, common, after))
			terms[i] = term{n.Reshape(whole, before, n.Add("ReduceProd", nil, common), after), e.merged}
		}
	}
	e, found := ellipsisIn(output)
	if !found {
		return sumProducts(n, terms, output)
	}
	y := sumProducts(n, terms, e.merged)
	before, _, after := e.sizes(n, y)
	return n.Reshape(y, before, common, after)
}

// ellipsis is the place of the unnamed axes of a tensor.
type ellipsis struct {
	before, after int     // how many axes are named
	merged        []label // those of the tensor, with one for all that are unnamed
}

func ellipsisIn(labels []label) (e ellipsis, found bool) {
	if e.before = slices.IndexFunc(labels, label.unnamed); e.before < 0 {
		return e, false
	}
	_, named := split(labels, label.unnamed)
	return ellipsis{e.before, len(named) - e.before, slices.Insert(named, e.before, -1)}, true
}

// sizes returns those of the axes before the ellipsis, within it and after it.
func (e ellipsis) sizes(n *Node, v *graph.Value) (before, within, after *graph.Value) {
	end := tensor.MaxRank
	if e.after > 0 {
		end = -e.after
	}
	return n.Sizes(v, 0, e.before), n.Sizes(v, e.before, end), n.Sizes(v, end, tensor.MaxRank)
}
