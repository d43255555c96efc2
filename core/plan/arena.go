package plan

import (
	"cmp"
	"slices"
)

// maxGaps keeps the work of a layout linear in the nodes. Past it, the smallest gap is given up.
const maxGaps = 64

// arena hands out offsets: in the tightest run of gaps that a node may use, or else at the top.
type arena struct {
	gaps []gap // in order
	size int
}

// gap is memory that is free once some nodes are done.
type gap struct {
	offset, size int
	uses         []*Node
}

func (g *gap) end() int { return g.offset + g.size }

func (g *gap) freeFor(n *Node) bool {
	for _, u := range g.uses {
		if !before(u, n) {
			return false
		}
	}
	return true
}

// implies reports whether the other gap is free whenever this one is.
func (g *gap) implies(other *gap) bool {
	for _, u := range other.uses {
		if !slices.ContainsFunc(g.uses, func(n *Node) bool { return u == n || before(u, n) }) {
			return false
		}
	}
	return true
}

func (a *arena) alloc(size int, n *Node) (offset int) {
	if size == 0 {
		return 0
	}
	// A run of gaps that reaches the top can grow, so it serves if no other is large enough.
	best, bestSize, top := -1, 0, len(a.gaps)
	for first := 0; first < len(a.gaps); first++ {
		if !a.gaps[first].freeFor(n) {
			continue
		}
		last := first
		for last+1 < len(a.gaps) && a.gaps[last+1].offset == a.gaps[last].end() && a.gaps[last+1].freeFor(n) {
			last++
		}
		if run := a.gaps[last].end() - a.gaps[first].offset; run >= size && (best < 0 || run < bestSize) {
			best, bestSize = first, run
		}
		if a.gaps[last].end() == a.size {
			top = first
		}
		first = last
	}
	if best < 0 {
		best = top
	}
	if offset = a.size; best < len(a.gaps) {
		offset = a.gaps[best].offset
	}
	a.take(best, offset+size)
	return offset
}

// take removes the gaps from the given one on, up to an offset.
func (a *arena) take(first, end int) {
	last := first
	for last < len(a.gaps) && a.gaps[last].end() <= end {
		last++
	}
	if a.gaps = slices.Delete(a.gaps, first, last); first < len(a.gaps) && a.gaps[first].offset < end {
		a.gaps[first].offset, a.gaps[first].size = end, a.gaps[first].end()-end
	}
	a.size = max(a.size, end)
}

func (a *arena) free(g gap) {
	at, _ := slices.BinarySearchFunc(a.gaps, g.offset, func(other gap, offset int) int { return cmp.Compare(other.offset, offset) })
	a.gaps = slices.Insert(a.gaps, at, g)
	if len(a.gaps) > maxGaps {
		a.compact()
	}
}

// compact shortens the list of gaps. It merges neighbours where one is the later to be free, which
// holds the other back, and so is not done sooner.
func (a *arena) compact() {
	merged := a.gaps[:1]
	for _, g := range a.gaps[1:] {
		switch last := &merged[len(merged)-1]; {
		case last.end() == g.offset && g.implies(last):
			last.size, last.uses = last.size+g.size, g.uses
		case last.end() == g.offset && last.implies(&g):
			last.size += g.size
		default:
			merged = append(merged, g)
		}
	}
	if a.gaps = merged; len(a.gaps) > maxGaps {
		smallest := slices.MinFunc(a.gaps, func(g, h gap) int { return cmp.Compare(g.size, h.size) })
		a.gaps = slices.DeleteFunc(a.gaps, func(g gap) bool { return g.offset == smallest.offset })
	}
}
