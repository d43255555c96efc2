package expand

import (
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// swapTokensAndHeads turns [B, S, H, D] into [B, H, S, D], and back.
var swapTokensAndHeads = tensor.Perm{0, 2, 1, 3}

// headCount reads a number of heads, which a node must have.
func headCount(n *Node, name string) int {
	n.Require(name)
	heads := n.Int(name, 1)
	if heads < 1 || heads > math.MaxInt32 {
		n.Failf("attribute %q is %d, expected a positive number of heads", name, heads)
		return 1
	}
	return heads
}

// inHeads gives [B, S, H·D] the shape [B, S, H, D].
func inHeads(n *Node, x *graph.Value, heads int) *graph.Value {
	return n.Reshape(x, n.Sizes(x, 0, 2), graph.Ints(heads), n.Add("Div", nil, n.Sizes(x, 2, tensor.MaxRank), graph.Ints(heads)))
}

// outOfHeads undoes inHeads.
func outOfHeads(n *Node, x *graph.Value) *graph.Value {
	return n.Reshape(x, n.Sizes(x, 0, 2), n.Add("Mul", nil, n.Size(x, 2), n.Size(x, 3)))
}

// splitHeads makes [B, H, S, D] of [B, S, H·D].
func splitHeads(n *Node, x *graph.Value, heads int) *graph.Value {
	return n.Transpose(inHeads(n, x, heads), swapTokensAndHeads)
}

// mergeHeads undoes splitHeads.
func mergeHeads(n *Node, x *graph.Value) *graph.Value {
	return outOfHeads(n, n.Transpose(x, swapTokensAndHeads))
}

// afterPast returns keys or values behind those of a cache, if there is one.
func afterPast(n *Node, past, x *graph.Value) *graph.Value {
	if past == nil {
		return x
	}
	return n.Add("Concat", graph.Attrs{"axis": int64(2)}, past, x)
}

// pastLength returns how many tokens a cache holds, if there is one.
func pastLength(n *Node, past *graph.Value) *graph.Value {
	if past == nil {
		return graph.Ints(0)
	}
	return n.Size(past, 2)
}

// places returns 0, 1 and so on, for each place along an axis.
func places(n *Node, x *graph.Value, axis int) *graph.Value {
	return n.Add("Range", nil, graph.Ints(0), n.Size(x, axis), graph.Ints(1))
}

// forEachOfBatch gives a list the shape [B, 1, 1, 1], in which it broadcasts to the scores.
func forEachOfBatch(n *Node, list *graph.Value) *graph.Value {
	return n.Reshape(list, graph.Ints(-1, 1, 1, 1))
}
