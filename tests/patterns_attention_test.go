package tests

import (
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

func (m maker) flags(shape ...int) string {
	elements := make([]bool, tensor.Shape(shape).Count())
	for i := range elements {
		elements[i] = !m.oneIn(4)
	}
	return m.Feed(tensor.Of(shape, elements))
}

// scored scales, caps and masks scores of the given shape, mostly in that order.
func (m maker) scored(scores string, shape []int) string {
	low := func() string { return m.Number(pick(m, -4, -1e4, -math.MaxFloat32, float32(math.Inf(-1)))) }
	steps := []func(x string) string{
		func(x string) string {
			return m.Op(pick[graph.Op](m, "Mul", "Div"), x, pick(m, m.Number(2), m.Feed(tensor.Scalar[float32](2))))
		},
		func(x string) string { return m.Op("Mul", m.Op("Tanh", x), m.Number(2)) },
		func(x string) string {
			mask := m.Op("Where", m.flags(m.within(shape)...), m.any(m.within(shape)...), pick(m, m.Number(-4), m.Number(float32(math.Inf(-1)))))
			return m.either("Add", x, pick(m, mask, m.Op("Expand", mask, m.sizes(shape...))))
		},
		func(x string) string {
			return pick(m, m.Op("Where", m.flags(m.within(shape)...), x, low()), m.Op("Where", m.flags(m.within(shape)...), low(), x))
		},
	}
	for _, step := range append(steps, pick(m, steps...)) {
		if m.oneIn(3) {
			scores = step(scores)
		}
	}
	return scores
}

func (m maker) weighed(scores string) string {
	weights := m.With("Softmax", attrs{"axis": -1}, scores)
	if m.oneIn(3) {
		return m.Op("Where", m.Op("IsNaN", weights), m.Number(0), weights)
	}
	return weights
}

func (m maker) attention() string {
	batch, queries, keys, depth := m.shape(pick(m, 1, 2, 2)), m.size(), m.size(), m.size()
	shared := slices.Clone(batch)
	if m.oneIn(4) {
		shared[m.Rand.IntN(len(shared))] = 1
	}
	operand := func(batch []int, rows, columns int) string {
		x := m.permuted(m.in, slices.Concat(batch, []int{rows, columns})...)
		if m.oneIn(4) {
			return m.either("Mul", x, m.Number(0.5))
		}
		return x
	}
	last := len(batch)
	k := pick(m, operand(shared, depth, keys), m.Transpose(operand(shared, keys, depth), append(tensor.FirstAxes(last), last+1, last)...))
	if m.oneIn(3) { // As PyTorch's newer exporter transposes.
		folded := m.Op("Reshape", operand(shared, keys, depth), m.sizes(-1, keys, depth))
		k = m.Op("Reshape", m.Transpose(folded, 0, 2, 1), m.sizes(slices.Concat(shared, []int{depth, keys})...))
	}
	scores := m.scored(m.Op("MatMul", operand(batch, pick(m, queries, queries, queries, 1), depth), k), slices.Concat(batch, []int{queries, keys}))
	if m.oneIn(2) {
		m.Output(m.Op("Shape", scores))
	}
	y := m.Op("MatMul", m.weighed(scores), operand(shared, keys, m.size()))
	return pick(m, y, m.Transpose(y, append(m.Rand.Perm(last+1), last+1)...))
}

// foldedAttention has its heads in the batch, but where it is masked.
func (m maker) foldedAttention() string {
	shape, depth := m.shape(4), m.size()
	batch, queries, keys := shape[0]*shape[1], shape[2], shape[3]
	scores := m.Op("MatMul", m.in(batch, queries, depth), m.Transpose(m.in(batch, keys, depth), 0, 2, 1))
	fold := func(x string) string { return m.Op("Reshape", x, m.sizes(batch, queries, keys)) }
	scores = m.scored(m.Op("Reshape", scores, m.sizes(shape...)), shape)
	return m.Op("MatMul", pick(m, m.weighed(fold(scores)), fold(m.weighed(scores))), m.in(batch, keys, depth))
}

// groupedAttention repeats the heads of its keys and values, in a row or in turns.
func (m maker) groupedAttention() string {
	batch, heads, group, keys, depth := m.size(), m.size(), m.size(), m.size(), m.size()
	repeated := func() string {
		axis := pick(m, 2, 2, 2, 2, 1)
		once := m.Op("Unsqueeze", m.in(batch, heads, keys, depth), m.sizes(axis))
		all := m.Op("Expand", once, m.sizes(slices.Insert([]int{batch, heads, keys, depth}, axis, group)...))
		return m.Op("Reshape", all, m.sizes(batch, heads*group, keys, depth))
	}
	q, k, v := m.in(batch, heads*group, m.size(), depth), repeated(), repeated()
	if m.oneIn(2) {
		m.Output(m.Op("Shape", k))
	}
	if m.oneIn(2) {
		return m.With(ops.OpAttention, attrs{"scale": float32(0.5)}, q, k, v)
	}
	return m.Op("MatMul", m.weighed(m.Op("MatMul", q, m.Transpose(k, 0, 1, 3, 2))), v)
}
