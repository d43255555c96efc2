package expand

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// Sizes here are lists of int64, so that they serve free sizes. The optimizer folds those that are fixed.

// Sizes returns the sizes of the axes from first up to end, which may count from the last.
func (n *Node) Sizes(v *graph.Value, first, end int) *graph.Value {
	return n.Add("Shape", graph.Attrs{"start": int64(first), "end": int64(end)}, v)
}

// Size returns the size of one axis, as a list.
func (n *Node) Size(v *graph.Value, axis int) *graph.Value {
	if axis == -1 {
		return n.Sizes(v, axis, tensor.MaxRank)
	}
	return n.Sizes(v, axis, axis+1)
}

// List joins lists.
func (n *Node) List(parts ...*graph.Value) *graph.Value {
	if len(parts) == 1 {
		return parts[0]
	}
	return n.Add("Concat", graph.Attrs{"axis": int64(0)}, parts...)
}

// Reshape gives a value the listed sizes, among which 0 stands for itself.
func (n *Node) Reshape(v *graph.Value, sizes ...*graph.Value) *graph.Value {
	return n.Add("Reshape", graph.Attrs{"allowzero": int64(1)}, v, n.List(sizes...))
}

// Slice returns the part of an axis from first up to end.
func (n *Node) Slice(v *graph.Value, axis int, first, end *graph.Value) *graph.Value {
	return n.Add("Slice", nil, v, first, end, graph.Ints(axis))
}

// reshapeLike gives a value the shape of another.
func (n *Node) reshapeLike(v, other *graph.Value) *graph.Value {
	return n.Reshape(v, n.Add("Shape", nil, other))
}

// rank returns the number of axes, as a list.
func (n *Node) rank(v *graph.Value) *graph.Value {
	return n.Add("Shape", nil, n.Add("Shape", nil, v))
}

// ones returns a list of so many sizes of 1.
func (n *Node) ones(count *graph.Value) *graph.Value {
	return n.Add("Expand", nil, graph.Ints(1), count)
}

// spatialOnes returns a size of 1 for each axis after the first two.
func (n *Node) spatialOnes(v *graph.Value) *graph.Value {
	return n.ones(n.Add("Shape", nil, n.Sizes(v, 2, tensor.MaxRank)))
}
