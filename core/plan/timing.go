package plan

import (
	"iter"
	"slices"

	"github.com/plait-runtime/plait/core/tensor"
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

func (t Timing) home() Home { return [...]Home{Planned: InArena, Early: InLayout, Late: InPool}[t] }

// classify gives each node its class and its timing, and each buffer that it computes its home.
func (f *Function) classify() {
	// Forwards: which small values follow from shapes alone, and which shapes do not.
	fromShapes := make([]bool, len(f.Slots))
	for slot := range f.Slots {
		fromShapes[slot] = f.Slots[slot].Home == InStore
	}
	for _, n := range f.Nodes {
		late := n.Allocates || slices.ContainsFunc(n.Inputs, func(slot int) bool {
			return f.Timing(slot) == Late || slot != Absent && f.Slots[slot].Type == 0
		})
		known, class := n.Place == Host && n.small, FromShapes
		for i, slot := range n.reads() {
			known = known && fromShapes[slot]
			if slices.Contains(n.ShapeInputs, i) && f.Slots[slot].Home != InStore {
				late, class = late || !fromShapes[slot], FromValues
			}
		}
		if n.Allocates {
			class = Counted
		}
		if n.Class = max(n.Class, class); late {
			n.Timing = Late
		}
		for _, slot := range n.Outputs {
			fromShapes[slot] = known && !late
		}
	}

	// Backwards: which of those values a shape needs.
	needed := make([]bool, len(f.Slots))
	for _, n := range slices.Backward(f.Nodes) {
		if slices.ContainsFunc(n.Outputs, func(slot int) bool { return needed[slot] && fromShapes[slot] }) {
			n.Timing = Early
		}
		for i, slot := range n.reads() {
			needed[slot] = needed[slot] || n.Timing == Early || slices.Contains(n.ShapeInputs, i)
		}
		for _, slot := range n.Outputs {
			f.Slots[slot].Home = n.Timing.home()
		}
	}
}

// prepareStatic prepares the nodes whose shapes follow from nothing that varies, once and for all.
func (f *Function) prepareStatic() (err error) {
	p := preparer{func(slot int) *tensor.Tensor { return &f.Slots[slot].Tensor }, make([]prepared, f.kinds+1)}
	for _, n := range f.Nodes {
		varies := slices.ContainsFunc(n.Inputs, func(slot int) bool { return slot != Absent && !f.Slots[slot].Fixed })
		if varies || n.Class != FromShapes || n.Timing != Planned {
			continue
		}
		if n.work, err = p.prepare(n); err != nil {
			return n.Origin.Blame(err)
		}
		n.Class = Static
		for i, slot := range n.Outputs {
			f.Slots[slot].Shape, f.Slots[slot].Fixed = n.work.Outputs[i], true
		}
	}
	return nil
}
