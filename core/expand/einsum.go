package expand

import (
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(Op{Name: "Einsum", Since: 12, Required: 1, Optional: ops.Many, Expand: einsum}) }

// term is a value with a label for each axis.
type term struct {
	*graph.Value
	labels []label
}

func einsum(n *Node) []*graph.Value {
	if slices.Contains(n.Inputs, nil) {
		n.Failf("an operand is missing")
		return nil
	}
	n.Require("equation")
	operands, output, err := parseEquation(n.Text("equation", ""), n.Inputs)
	if err != nil {
		return refuse(n, err)
	}
	terms, unranked := make([]term, len(operands)), false
	for i, v := range n.Inputs {
		terms[i] = term{v, operands[i]}
		unranked = unranked || !v.Ranked && slices.ContainsFunc(operands[i], label.unnamed)
	}
	if unranked {
		return only(overAnyEllipsis(n, terms, output))
	}
	return only(sumProducts(n, terms, output))
}

// sumProducts multiplies the terms in turn, and sums over each label as soon as nothing later has it.
func sumProducts(n *Node, terms []term, output []label) *graph.Value {
	lastUse := map[label]int{}
	for i, t := range append(terms, term{labels: output}) {
		for _, l := range t.labels {
			lastUse[l] = i
		}
	}
	var result term
	for i, t := range terms {
		if ops.Integers.Has(t.Type) && t.Type.Size() < 4 { // MatMul lacks these, and the low bits are the same.
			t.Value = n.Cast(t.Value, tensor.Int32)
		}
		later := func(l label) bool { return lastUse[l] > i }
		next := t.diagonal(n).summed(n, func(l label) bool { return later(l) || result.has(l) })
		if i == 0 {
			result = next
		} else {
			result = contract(n, result, next, later)
		}
	}
	return n.Add("CastLike", nil, result.ordered(n, output), n.Inputs[0])
}

func (t term) has(l label) bool { return slices.Contains(t.labels, l) }

// split returns the labels that pass a test, and the others.
func split(labels []label, test func(l label) bool) (passed, others []label) {
	for _, l := range labels {
		if test(l) {
			passed = append(passed, l)
		} else {
			others = append(others, l)
		}
	}
	return passed, others
}

func (t term) axes(labels []label) []int {
	axes := make([]int, len(labels))
	for i, l := range labels {
		axes[i] = slices.Index(t.labels, l)
	}
	return axes
}

// ordered returns the value with its axes in the order of the labels.
func (t term) ordered(n *Node, groups ...[]label) *graph.Value {
	perm := t.axes(slices.Concat(groups...))
	if slices.IsSorted(perm) && t.Ranked || len(perm) == 0 {
		return t.Value
	}
	return n.Transpose(t.Value, perm)
}

// diagonal leaves one axis for each label.
func (t term) diagonal(n *Node) term {
	for second, l := range t.labels {
		first, rank := slices.Index(t.labels, l), len(t.labels)
		if first == second {
			continue
		}
		perm := append(slices.DeleteFunc(tensor.Unpermuted(rank), func(axis int) bool { return axis == first || axis == second }), first, second)
		squares := n.Transpose(t.Value, perm)
		side := n.Size(squares, -1)
		flat := n.Reshape(squares, n.Sizes(squares, 0, -2), n.Add("Mul", nil, side, side))
		steps := n.Add("Mul", nil, places(n, squares, -1), n.Add("Add", nil, side, graph.Ints(1)))
		return term{n.Add("Gather", graph.Attrs{"axis": int64(-1)}, flat, steps), tensor.Permute(t.labels, perm)[:rank-1]}.diagonal(n)
	}
	return t
}

// summed sums over the labels that are not needed.
func (t term) summed(n *Node, needed func(l label) bool) term {
	kept, others := split(t.labels, needed)
	if others == nil {
		return t
	}
	return term{n.Add("ReduceSum", graph.Attrs{"keepdims": int64(0)}, t.Value, graph.Ints(t.axes(others)...)), kept}
}

// contract multiplies two terms, and sums over the labels of both that are not needed.
func contract(n *Node, a, b term, needed func(l label) bool) term {
	if a.Const != nil && b.Const == nil { // Back ends pack the right operand.
		a, b = b, a
	}
	shared, rows := split(a.labels, b.has)
	_, columns := split(b.labels, a.has)
	batch, inner := split(shared, needed)
	labels, first := slices.Concat(batch, rows, columns), len(batch)
	left, right := a.ordered(n, batch, rows, inner), b.ordered(n, batch, inner, columns)
	if inner == nil {
		left, right = withOnes(n, left, first+len(rows), len(columns)), withOnes(n, right, first, len(rows))
		return term{n.Add("Mul", nil, left, right), labels}
	}

	// A size of 1 broadcasts, which MatMul does only for the batch.
	leftInner, rightInner := n.Sizes(left, first+len(rows), math.MaxInt), n.Sizes(right, first, first+len(inner))
	if mayGrow(leftInner, rightInner) {
		left = n.Add("Expand", nil, left, rightInner)
	}
	if mayGrow(rightInner, leftInner) {
		right = n.Add("Expand", nil, right, n.List(leftInner, graph.Ints(slices.Repeat([]int{1}, len(columns))...)))
	}
	y := n.Add("MatMul", nil, asMatrices(n, left, first, len(rows), len(inner)), asMatrices(n, right, first, len(inner), len(columns)))
	if len(rows) != 1 || len(columns) != 1 {
		y = n.Reshape(y, n.Sizes(y, 0, first), n.Sizes(left, first, first+len(rows)), n.Sizes(right, first+len(inner), math.MaxInt))
	}
	return term{y, labels}
}

// withOnes inserts a number of axes of size 1.
func withOnes(n *Node, v *graph.Value, axis, count int) *graph.Value {
	if count == 0 {
		return v
	}
	return n.Add("Unsqueeze", nil, v, graph.Ints(tensor.FirstAxes(axis + count)[axis:]...))
}

// mayGrow reports whether broadcasting with other sizes may change the listed ones, or find that
// they do not fit where their products would.
func mayGrow(sizes, others *graph.Value) bool {
	own, _ := sizes.Dims()
	other, _ := others.Dims()
	return own == nil || !slices.EqualFunc(own, other, func(a, b graph.Dim) bool {
		return b.Is(1) || a.Equal(b) || a.Differs(graph.Fixed(1)) && !a.Differs(b)
	})
}

// asMatrices leaves the axes of the batch, and merges the given numbers of others into rows and columns.
func asMatrices(n *Node, v *graph.Value, batch, rows, columns int) *graph.Value {
	if rows == 1 && columns == 1 {
		return v
	}
	count := func(first, axes int) *graph.Value {
		product := graph.Ints(1)
		for axis := first; axis < first+axes; axis++ {
			product = n.Add("Mul", nil, product, n.Size(v, axis))
		}
		return product
	}
	return n.Reshape(v, n.Sizes(v, 0, batch), count(batch, rows), count(batch+rows, columns))
}
