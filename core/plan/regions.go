package plan

import (
	"slices"

	"github.com/plait-runtime/plait/core/device"
)

// Region is the part of a segment that a device can capture, and then replay as one launch. Such a
// segment spans lanes: all that it waits for comes before the region, and all that it signals after.
type Region struct {
	First, End int   // steps
	Lanes      []int // that they use
}

// replayable reports whether a node's work is the same in every run with one layout, and touches
// only the memory of a device that can replay it.
func (f *Function) replayable(n *Node) bool {
	_, replays := f.options.Places[n.Place].Device().(device.Replayer)
	return replays && n.Timing == Planned && n.Kernel != upload && n.Kernel != download
}

// gatherRegions orders the nodes so that the replayable ones stand in few runs: all that can go
// before a run does, as the uploads of inputs, and the rest follows it. That keeps more values
// live, so a budget forbids it.
func (f *Function) gatherRegions() {
	if !slices.ContainsFunc(f.Nodes, f.replayable) || slices.ContainsFunc(f.options.Places, func(p Place) bool { return p.Budget > 0 }) {
		return
	}
	f.number()
	stages := make([]int, len(f.Nodes)) // odd for a run
	for _, n := range f.Nodes {
		stage := &stages[n.Index]
		for i, slot := range n.Inputs {
			if slot == Absent {
				continue
			}
			// The layout knows the shapes in a region before it runs.
			if from := f.Slots[slot].Producer; from != nil && (!slices.Contains(n.Unread, i) || !f.replayable(from)) {
				*stage = max(*stage, stages[from.Index])
			}
		}
		if n.Timing != Early && f.replayable(n) != (*stage%2 == 1) {
			*stage++
		}
	}
	f.sizing = slices.Clone(f.Nodes)
	slices.SortStableFunc(f.Nodes, func(a, b *Node) int { return stages[a.Index] - stages[b.Index] })
}

// regionAt returns the run of replayable nodes with which a list begins, and whether that has
// enough launches to gain by a replay.
func (f *Function) regionAt(nodes []*Node) (run []*Node, pays bool) {
	launches := 0
	for i, n := range nodes {
		if !f.replayable(n) || n.Place != nodes[0].Place {
			return nodes[:i], launches > 1
		}
		if n.Action != Alias {
			launches++
		}
	}
	return nodes, launches > 1
}

// addRegion makes one segment of a run of replayable nodes.
func (c *cutter) addRegion(nodes []*Node) {
	index, region := len(c.Segments), &Region{}
	c.Segments = append(c.Segments, Segment{Lane: nodes[0].Lane, Region: region})
	segment, first, last := &c.Segments[index], nodes[0].Index, nodes[len(nodes)-1].Index
	var within, after []Step
	for _, n := range nodes {
		if !slices.Contains(region.Lanes, n.Lane) {
			region.Lanes = append(region.Lanes, n.Lane)
			c.trigger(c.tails[n.Lane], index)
		}
		c.tails[n.Lane], c.segmentOf[n.Index] = n, index
		for _, d := range c.syncs[n.Index] {
			if d.on.Index < first {
				c.waitFor(d, n.Lane, index)
			} else {
				within = append(within, Step{Action: Wait, Lane: n.Lane, Event: c.events[d.on]})
			}
		}
		within, segment.Cost = append(within, Step{Action: n.Action, Lane: n.Lane, Node: n}), segment.Cost+n.Cost

		record := Step{Action: Record, Lane: n.Lane, Node: n, Event: c.events[n]}
		if waiters := c.waiters[n.Index]; waiters != nil {
			if waiters[0] <= last {
				within = append(within, record)
			}
			if waiters[len(waiters)-1] > last {
				after = append(after, record)
			}
		}
	}
	region.First, region.End = len(segment.Steps), len(segment.Steps)+len(within)
	segment.Steps = slices.Concat(segment.Steps, within, after)
}
