package plan

import (
	"iter"
	"slices"
)

// reads yields the position and the slot of each input whose elements the node reads.
func (n *Node) reads() iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for i, slot := range n.Inputs {
			if slot != Absent && !slices.Contains(n.Unread, i) && !yield(i, slot) {
				return
			}
		}
	}
}

// Timing returns that of the node that computes a slot. Inputs and constants count as planned.
func (p *Plan) Timing(slot int) Timing {
	if slot == Absent || p.Slots[slot].producer == nil {
		return Planned
	}
	return p.Slots[slot].producer.Timing
}

// classify gives each node its timing, and the buffers that are not planned their homes.
func (p *Plan) classify() {
	// Forwards: which values follow from shapes alone, and which shapes do not.
	fromShapes := make([]bool, len(p.Slots))
	for slot := range p.Slots {
		fromShapes[slot] = p.Slots[slot].Home == InStore
	}
	for _, n := range p.Nodes {
		late := slices.ContainsFunc(n.Inputs, func(slot int) bool { return p.Timing(slot) == Late })
		known := true
		for i, slot := range n.reads() {
			known = known && fromShapes[slot]
			late = late || !fromShapes[slot] && slices.Contains(n.ShapeInputs, i)
		}
		if late {
			n.Timing = Late
		}
		for _, slot := range n.Outputs {
			fromShapes[slot] = known && !late
		}
	}

	// Backwards: which of those values a shape needs. The others, such as a causal mask, may be
	// large, and are better computed in each run than held for each layout.
	needed := make([]bool, len(p.Slots))
	for _, n := range slices.Backward(p.Nodes) {
		if slices.ContainsFunc(n.Outputs, func(slot int) bool { return needed[slot] && fromShapes[slot] }) {
			n.Timing = Early
		}
		for i, slot := range n.reads() {
			needed[slot] = needed[slot] || n.Timing == Early || slices.Contains(n.ShapeInputs, i)
		}
		p.houseOutputs(n)
	}
}

func (p *Plan) houseOutputs(n *Node) {
	for _, slot := range n.Outputs {
		p.Slots[slot].Home = [...]Home{Planned: InArena, Early: InLayout, Late: InPool}[n.Timing]
	}
}
