package plan

import (
	"slices"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

// swappable is a buffer of a device's arena.
type swappable struct {
	size   int
	uses   []int // the indices of the nodes that have yet to use it
	here   int   // the slot that holds it on the device, or Absent
	onHost int   // the slot of its copy, or Absent
}

// swap adds downloads and uploads to a function, so that its live buffers on a device never pass
// the budget. Whenever a node lacks room, the buffer that is needed last goes. It reports false if
// a single node needs more.
func swap(f *Function, sized *Layout, place, budget int) bool {
	slots := sized.Function.Slots
	buffers, used := map[int]*swappable{}, make([][]*swappable, len(f.Nodes))
	for _, n := range f.Nodes {
		for _, buffer := range f.buffers(n) {
			if slots[buffer].Place != place || slots[buffer].Home != InArena {
				continue
			}
			if buffers[buffer] == nil {
				buffers[buffer] = &swappable{size: device.Align(sized.Tensors[buffer].Size()), here: Absent, onHost: Absent}
			}
			buffers[buffer].uses, used[n.Index] = append(buffers[buffer].uses, n.Index), append(used[n.Index], buffers[buffer])
		}
	}

	nodes := f.Nodes
	f.Nodes = nil
	var live []*swappable
	for _, n := range nodes {
		for _, b := range used[n.Index] {
			if b.here == Absent {
				live = append(live, b)
			}
		}
		var fits bool
		if live, fits = f.evict(live, n.Index, budget-f.ScratchSize(sized.Works[n.Index])); !fits {
			return false
		}
		for i, slot := range n.reads() {
			if b := buffers[slots[slot].Buffer]; b != nil {
				n.Inputs[i] = f.restore(b, slot, place)
			}
		}
		f.Nodes = append(f.Nodes, n)
		for _, slot := range n.Outputs {
			if n.View {
				f.Slots[slot].Buffer = f.Slots[n.Inputs[0]].Buffer
			} else if b := buffers[slot]; b != nil {
				b.here = slot
			}
		}
		for _, b := range used[n.Index] {
			b.uses = b.uses[1:]
		}
		live = slices.DeleteFunc(live, func(b *swappable) bool { return len(b.uses) == 0 })
	}
	return true
}

// evict sends buffers to the host until the rest fit, but none that the node of this index uses.
func (f *Function) evict(live []*swappable, index, budget int) (_ []*swappable, fits bool) {
	for _, b := range live {
		budget -= b.size
	}
	for budget < 0 {
		if len(live) == 0 {
			return nil, false
		}
		victim := slices.MaxFunc(live, func(a, b *swappable) int { return a.uses[0] - b.uses[0] })
		if victim.uses[0] == index {
			return nil, false
		}
		if victim.onHost == Absent { // Values never change, so one copy serves for good.
			victim.onHost = f.addCopy(victim.here, Host)
		}
		victim.here, budget = Absent, budget+victim.size
		live = slices.DeleteFunc(live, func(b *swappable) bool { return b == victim })
	}
	return live, true
}

// restore returns the slot that now shows what the given one did, bringing its buffer back if need be.
func (f *Function) restore(b *swappable, slot, place int) int {
	if b.here == Absent {
		b.here = f.addCopy(b.onHost, place)
	}
	switch f.Slots[slot].Buffer {
	case b.here:
		return slot
	case slot:
		return b.here
	}
	view := &Node{
		Kernel: shapedLike, Action: Alias, Op: "Reshape", Origin: copyOrigin,
		Inputs: []int{b.here, slot}, Place: place, Class: FromShapes, Timing: f.Timing(slot),
	}
	f.Nodes = append(f.Nodes, view)
	return f.addOutput(view, f.Slots[slot].Type, place)
}

// shapedLike is the view of its first input that has the shape of its second.
var shapedLike = &kernel.Kernel{
	Name: "plain", Traits: kernel.Traits{View: true, Unread: []int{1}},
	Prepare: func(in []*tensor.Tensor) (kernel.Work, error) {
		return kernel.Work{Outputs: []tensor.Shape{in[1].Shape}}, nil
	},
}
