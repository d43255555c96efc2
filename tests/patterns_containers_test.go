package tests

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func (m maker) sequences() string {
	shape := m.shape(2)
	position := func() string { return pick(m, m.Const, m.Const, m.Feed)(tensor.Scalar(m.Rand.Int64N(4) - 2)) }
	list := pick(m,
		m.Op("SequenceConstruct", m.in(shape...), m.any(shape...)),
		m.With("SplitToSequence", attrs{"axis": m.Rand.IntN(4) - 2, "keepdims": m.Rand.IntN(2)}, m.in(shape...)),
		m.With("SplitToSequence", attrs{"axis": 0, "keepdims": m.Rand.IntN(2)}, m.in(shape...), pick(m, m.index(2), m.sizes(1, shape[0]-1))))
	if m.oneIn(2) {
		list = m.some(2, list,
			func(list string) string { return m.Op("SequenceInsert", list, m.in(shape...), pick(m, "", position())) },
			func(list string) string { return m.Op("SequenceErase", list, pick(m, "", position())) })
	}
	return pick(m, list, m.Op("SequenceLength", list), m.Op("SequenceAt", list, position()),
		m.With("ConcatFromSequence", attrs{"axis": m.Rand.IntN(2) - 1, "new_axis": m.Rand.IntN(2)}, list))
}

func (m maker) optionals() string {
	x := m.in(m.size())
	none := m.Feed(tensor.EncodeItems(tensor.OptionalOf(tensor.Float32)).Tensor())
	return m.Op(pick[graph.Op](m, "OptionalHasElement", "OptionalGetElement"), pick(m, x, m.Op("Optional", x), none))
}

// loops carries two values and a sequence, which the body may keep, swap, grow or read.
func (m maker) loops() string {
	size := m.size()
	body := m.Sub(5, func(in []string) []string {
		a, b, list := in[2], in[3], in[4]
		sum := m.Op("Add", a, b)
		grown := m.Op("SequenceInsert", list, sum, pick(m, "", "", m.index(0)))
		if m.oneIn(4) {
			sum = m.Op("Add", sum, m.Op("SequenceAt", pick(m, list, grown), m.index(-1)))
		}
		return []string{in[1], pick(m, a, b, sum), pick(m, a, b, m.Op("Identity", b), sum), pick(m, list, grown, grown), pick(m, a, sum)}
	})
	trips := pick(m, m.Const, m.Feed)(tensor.Scalar(m.Rand.Int64N(4)))
	results := m.Node("Loop", attrs{"body": body}, 4, trips, m.Const(tensor.Scalar(true)), m.in(size), m.any(size), m.Op("SequenceConstruct", m.any(size)))
	m.Output(results[m.Rand.IntN(5):]...)
	return pick(m, results...)
}
