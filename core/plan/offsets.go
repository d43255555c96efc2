package plan

import (
	"slices"

	"github.com/plait-runtime/plait/core/device"
)

// placeBuffers gives an offset to each buffer of an arena, and to each launch's scratch memory, by
// going through the nodes in order. A place is free again for a node that starts after every use.
func (l *Layout) placeBuffers() {
	f := l.Function
	l.Offsets, l.Scratch = make([]int, len(f.Slots)), make([]int, len(f.Nodes))
	held := make([]int, len(f.Slots)) // the bytes that each buffer has yet to give back
	arenas := make([]arena, len(f.options.Places))
	giveBack := func(n *Node, slots []int) {
		for _, slot := range slots {
			if slot == Absent {
				continue
			}
			buffer := f.Slots[slot].Buffer
			if uses := f.Slots[buffer].LastUses; held[buffer] > 0 && uses[len(uses)-1] == n {
				arenas[f.Slots[buffer].Place].free(gap{l.Offsets[buffer], held[buffer], uses})
				held[buffer] = 0
			}
		}
	}
	for _, n := range f.Nodes {
		for i, slot := range n.Outputs {
			if n.View || f.Slots[slot].Home != InArena {
				continue
			}
			held[slot] = device.Align(l.Tensors[slot].Size())
			if donor, ok := l.overwritable(n); ok && i == 0 {
				l.Offsets[slot], held[donor] = l.Offsets[donor], 0
			} else {
				l.Offsets[slot] = arenas[f.Slots[slot].Place].alloc(held[slot], n)
			}
		}
		if size := f.ScratchSize(l.Works[n.Index]); size > 0 {
			l.Scratch[n.Index] = arenas[n.Place].alloc(size, n)
			arenas[n.Place].free(gap{l.Scratch[n.Index], size, f.Nodes[n.Index : n.Index+1]})
		}
		giveBack(n, n.Inputs)
		giveBack(n, n.Outputs)
	}
	for _, a := range arenas {
		l.Arenas = append(l.Arenas, a.size)
	}
}

// overwritable returns a buffer that the node's first output may take over: one of its type and
// size, whose other uses are all done, and that the node reads only in ways that allow it.
func (l *Layout) overwritable(n *Node) (buffer int, ok bool) {
	slots, out := l.Function.Slots, &l.Tensors[n.Outputs[0]]
candidates:
	for _, i := range n.InPlace {
		if i >= len(n.Inputs) || n.Inputs[i] == Absent {
			continue
		}
		in, buffer := &l.Tensors[n.Inputs[i]], slots[n.Inputs[i]].Buffer
		uses := slots[buffer].LastUses
		if slots[buffer].Home != InArena || len(uses) != 1 || uses[0] != n || in.Type != out.Type || in.Size() != out.Size() {
			continue
		}
		for j, slot := range n.reads() {
			if slots[slot].Buffer == buffer && !slices.Contains(n.InPlace, j) {
				continue candidates
			}
		}
		return buffer, true
	}
	return 0, false
}
