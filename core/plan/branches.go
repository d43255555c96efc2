package plan

import "time"

// gatherCheapBranches moves each branch that is too cheap to be worth a segment to just before the
// one node that reads it, whose lane it then shares. With no other reader, that can make no cycle.
func (f *Function) gatherCheapBranches() {
	f.number()
	const several = -1
	readers := make([]int, len(f.Nodes)) // the index of each node's only reader, plus 1
	for _, n := range f.Nodes {
		for _, slot := range n.Inputs {
			if slot == Absent || f.Slots[slot].Producer == nil {
				continue
			}
			if reader := &readers[f.Slots[slot].Producer.Index]; *reader == 0 || *reader == n.Index+1 {
				*reader = n.Index + 1
			} else {
				*reader = several
			}
		}
	}

	// A branch grows from its leaves for as long as it stays cheap.
	gathered := make([]time.Duration, len(f.Nodes))
	for _, n := range f.Nodes {
		if readers[n.Index] <= 0 || n.Timing == Early {
			continue
		}
		reader, cost := f.Nodes[readers[n.Index]-1], n.Cost+gathered[n.Index]
		if n.cheap && cost < cheapTime && reader.Place == n.Place && reader.Timing != Early && f.replayable(n) == f.replayable(reader) {
			n.joins = reader
			gathered[reader.Index] += cost
		}
	}

	roots := make([]int, len(f.Nodes))
	for index := len(f.Nodes) - 1; index >= 0; index-- {
		if roots[index] = index; f.Nodes[index].joins != nil {
			roots[index] = roots[f.Nodes[index].joins.Index]
		}
	}
	branches := make([][]*Node, len(f.Nodes))
	for index, n := range f.Nodes {
		branches[roots[index]] = append(branches[roots[index]], n)
	}
	f.Nodes = f.Nodes[:0]
	for _, branch := range branches {
		f.Nodes = append(f.Nodes, branch...)
	}
}

func (f *Function) number() {
	for index, n := range f.Nodes {
		n.Index = index
	}
}
