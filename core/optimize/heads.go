package optimize

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// views are the operators that only give a tensor another shape.
var views = []graph.Op{"Reshape", "Flatten", "Squeeze", "Unsqueeze"}

// dropRoundTrip drops a change of shape that is sure to undo the one before it, as where heads are
// folded into the batch and unfolded again.
func dropRoundTrip(_ *graph.Patch, n *graph.Node) []*graph.Value {
	if before := n.Input(0).From(views...); before != nil && slices.Contains(views, n.Op) && before.Inputs[0].SameShape(&n.Outputs[0].Fact) {
		return only(before.Inputs[0])
	}
	return nil
}

// unfoldTranspose makes one Transpose of the three nodes by which PyTorch's newer exporter swaps
// the last two axes: it folds the others into one, transposes, and unfolds them to the same sizes.
func unfoldTranspose(p *graph.Patch, n *graph.Node) []*graph.Value {
	if n.Op != "Reshape" || !keepsMatrices(n) {
		return nil
	}
	folded, perm := Transposed(n.Inputs[0])
	fold := folded.From("Reshape")
	if fold == nil || !slices.Equal(perm, tensor.Perm{0, 2, 1}) || !keepsMatrices(fold) {
		return nil
	}
	if before, after := fold.Inputs[0].Shape, n.Outputs[0].Shape; !before[:len(before)-2].Equal(after[:len(after)-2]) {
		return nil
	}
	return only(swapLastAxes(p, fold.Inputs[0]))
}

// keepsMatrices reports whether a Reshape is sure to leave the last two sizes as they are.
func keepsMatrices(reshape *graph.Node) bool {
	in, out := reshape.Inputs[0].Shape, reshape.Outputs[0].Shape
	return len(in) >= 2 && len(out) >= 2 && in[len(in)-2:].Equal(out[len(out)-2:])
}

// swapLastAxes transposes the matrices of a value of rank 2 or more, along with any Transpose before.
func swapLastAxes(p *graph.Patch, v *graph.Value) *graph.Value {
	perm := tensor.Unpermuted(len(v.Shape))
	slices.Reverse(perm[len(perm)-2:])
	for source, before := Transposed(v); source != nil && source.Ranked; source, before = Transposed(v) {
		v, perm = source, tensor.Permute(before, perm)
	}
	if slices.IsSorted(perm) {
		return v
	}
	return p.Transpose(v, perm)
}

// groupHeads lets the queries of an attention share the keys and values that were repeated for them.
func groupHeads(p *graph.Patch, n *graph.Node) []*graph.Value {
	if n.Op != ops.OpAttention {
		return nil
	}
	in := slices.Clone(n.Inputs)
	if in[ops.AttentionK], in[ops.AttentionV] = withoutRepeats(p, in[ops.AttentionK], in[ops.AttentionV]); slices.Equal(in, n.Inputs) {
		return nil
	}
	return p.Copy(n, n.Attrs, in...)
}

// withoutRepeats returns keys and values with each head once, if both have each equally often.
func withoutRepeats(p *graph.Patch, k, v *graph.Value) (_, _ *graph.Value) {
	keys, values := unrepeated(k), unrepeated(v)
	if keys == nil || values == nil || !keys.Shape[1].Equal(values.Shape[1]) || !k.Shape[1].Equal(v.Shape[1]) {
		return k, v
	}
	return p.Add("Squeeze", nil, keys, graph.Ints(2)), p.Add("Squeeze", nil, values, graph.Ints(2))
}

// unrepeated returns the [B, H, 1, T, D] of which v is the [B, H·G, T, D] that has each head G times
// in a row, or else nil.
func unrepeated(v *graph.Value) *graph.Value {
	reshape := v.From("Reshape")
	if reshape == nil || len(v.Shape) != 4 || !keepsMatrices(reshape) || reshape.Inputs[0].From("Expand") == nil {
		return nil
	}
	once, repeated := reshape.Inputs[0].Producer.Inputs[0], reshape.Inputs[0].Shape
	if len(repeated) != 5 || !once.Shape.Equal(slices.Replace(slices.Clone(repeated), 2, 3, graph.Fixed(1))) ||
		!v.Shape[:2].Equal(graph.Shape{repeated[0], repeated[1].Mul(repeated[2])}) {
		return nil
	}
	return once
}
