package plan

import (
	"fmt"
	"slices"
)

// tenant is a buffer, or a launch's scratch memory, in an arena.
type tenant struct {
	buffer     int // Absent for scratch memory
	start, end int
	uses       []*Node // with the writer first
}

// checkOverlaps goes through the tenants of each arena in order, and holds each against those that
// had any of its memory last.
func (v *verifier) checkOverlaps(l *Layout) error {
	for place, size := range l.Arenas {
		tenants := v.tenants(l, place)
		var edges []int
		for _, t := range tenants {
			edges = append(edges, t.start, t.end)
		}
		slices.Sort(edges)
		edges = slices.Compact(edges)
		last := make([]*tenant, len(edges)) // of the stretch that starts at each edge
		for _, t := range tenants {
			if t.start < 0 || t.end > size {
				return t.uses[0].Origin.Blame(fmt.Errorf("its memory, from %d to %d, lies outside the arena of %d bytes", t.start, t.end, size))
			}
			first, _ := slices.BinarySearch(edges, t.start)
			for i := first; edges[i] < t.end; i++ {
				if err := v.checkSuccession(last[i], t); err != nil {
					return t.uses[0].Origin.Blame(err)
				}
				last[i] = t
			}
		}
	}
	return nil
}

func (v *verifier) tenants(l *Layout, place int) (tenants []*tenant) {
	for _, n := range v.Nodes {
		for _, slot := range n.Outputs {
			if s := &v.Slots[slot]; s.Buffer == slot && s.Home == InArena && s.Place == place {
				tenants = append(tenants, &tenant{slot, l.Offsets[slot], l.Offsets[slot] + l.Tensors[slot].Size(), v.uses[slot]})
			}
		}
		if start := l.Scratch[n.Index]; n.Place == place && n.Timing == Planned {
			tenants = append(tenants, &tenant{Absent, start, start + v.ScratchSize(l.Works[n.Index]), []*Node{n}})
		}
	}
	return tenants
}

func (v *verifier) checkSuccession(earlier, later *tenant) error {
	if earlier == nil {
		return nil
	}
	writer := later.uses[0]
	for _, n := range earlier.uses {
		if n == writer && v.inPlace(earlier, later) || v.runs[writer.Index].follows(v.runs[n.Index]) {
			continue
		}
		return fmt.Errorf("it may overwrite memory that %v still uses", n.Origin)
	}
	return nil
}

// inPlace reports whether a node's first output lies exactly over an input that allows it.
func (v *verifier) inPlace(input, output *tenant) bool {
	n, reads := output.uses[0], false
	for i, slot := range n.Inputs {
		if slot != Absent && v.Slots[slot].Buffer == input.buffer && !slices.Contains(n.Unread, i) {
			if reads = true; !slices.Contains(n.InPlace, i) {
				return false
			}
		}
	}
	return reads && output.buffer == n.Outputs[0] && input.start == output.start && input.end == output.end
}
