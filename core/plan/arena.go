package plan

import (
	"cmp"
	"slices"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/tensor"
)

// placeBuffers gives an offset to each buffer of the arena, by playing the run through.
// A buffer's place is free again after the node that uses it last.
func (p *Plan) placeBuffers(tensors []tensor.Tensor) (offsets []int, size int) {
	offsets = make([]int, len(p.Slots))
	held := make([]int, len(p.Slots)) // the bytes that each buffer has yet to give back
	var space arena
	giveBack := func(n *Node, slots []int) {
		for _, slot := range slots {
			if slot == Absent {
				continue
			}
			if buffer := p.Slots[slot].Buffer; p.Slots[buffer].lastUse == n {
				space.free(offsets[buffer], held[buffer])
				held[buffer] = 0
			}
		}
	}
	for _, n := range p.Nodes {
		for i, slot := range n.Outputs {
			if n.View || p.Slots[slot].Home != InArena {
				continue
			}
			held[slot] = device.Align(tensors[slot].Size())
			if donor, ok := p.overwritable(n, tensors); ok && i == 0 {
				offsets[slot], held[donor] = offsets[donor], 0
			} else {
				offsets[slot] = space.alloc(held[slot])
			}
		}
		giveBack(n, n.Inputs)
		giveBack(n, n.Outputs)
	}
	return offsets, space.peak
}

// overwritable returns a buffer that the node's first output may take over: one that has its size,
// that nothing reads later, and that the node reads only in ways that allow it.
func (p *Plan) overwritable(n *Node, tensors []tensor.Tensor) (buffer int, ok bool) {
	out := &tensors[n.Outputs[0]]
candidates:
	for _, i := range n.InPlace {
		if i >= len(n.Inputs) || n.Inputs[i] == Absent {
			continue
		}
		in, buffer := &tensors[n.Inputs[i]], p.Slots[n.Inputs[i]].Buffer
		if p.Slots[buffer].Home != InArena || p.Slots[buffer].lastUse != n || in.Type != out.Type || in.Size() != out.Size() {
			continue
		}
		for j, slot := range n.reads() {
			if p.Slots[slot].Buffer == buffer && !slices.Contains(n.InPlace, j) {
				continue candidates
			}
		}
		return buffer, true
	}
	return 0, false
}

// arena hands out offsets: in the tightest gap that fits, or else at the top.
type arena struct {
	gaps []gap // in order, with neighbours merged, all below the top
	top  int
	peak int
}

type gap struct{ offset, size int }

func (a *arena) alloc(size int) (offset int) {
	best := -1
	for i, g := range a.gaps {
		if g.size >= size && (best < 0 || g.size < a.gaps[best].size) {
			best = i
		}
	}
	if best < 0 {
		offset, a.top = a.top, a.top+size
		a.peak = max(a.peak, a.top)
		return offset
	}
	g := a.gaps[best]
	if a.gaps[best] = (gap{g.offset + size, g.size - size}); g.size == size {
		a.gaps = slices.Delete(a.gaps, best, best+1)
	}
	return g.offset
}

func (a *arena) free(offset, size int) {
	if size == 0 {
		return
	}
	from, _ := slices.BinarySearchFunc(a.gaps, offset, func(g gap, offset int) int { return cmp.Compare(g.offset, offset) })
	to := from
	if to < len(a.gaps) && a.gaps[to].offset == offset+size {
		size, to = size+a.gaps[to].size, to+1
	}
	if from > 0 && a.gaps[from-1].offset+a.gaps[from-1].size == offset {
		from--
		offset, size = a.gaps[from].offset, size+a.gaps[from].size
	}
	if offset+size == a.top {
		a.gaps, a.top = a.gaps[:from], offset
		return
	}
	a.gaps = slices.Replace(a.gaps, from, to, gap{offset, size})
}
