package plan

import (
	"slices"
	"time"
)

// markLastUses notes for each buffer the nodes that write or read it, less those that others follow.
func (f *Function) markLastUses() {
	for _, n := range f.Nodes {
		for _, buffer := range f.buffers(n) {
			if slot := &f.Slots[buffer]; slot.Home == InArena || slot.Home == InPool {
				slot.LastUses = append(slices.DeleteFunc(slot.LastUses, func(u *Node) bool { return before(u, n) }), n)
			}
		}
	}
}

// buffers returns those that a node reads or writes, each once.
func (f *Function) buffers(n *Node) []int {
	buffers := make([]int, 0, len(n.Inputs)+len(n.Outputs))
	for _, slot := range n.reads() {
		buffers = append(buffers, f.Slots[slot].Buffer)
	}
	for _, slot := range n.Outputs {
		buffers = append(buffers, f.Slots[slot].Buffer)
	}
	slices.Sort(buffers)
	return slices.Compact(buffers)
}

// cutter cuts lanes into segments: before a node that waits, and after one that is waited for.
// So a chain, however long, is dispatched once.
type cutter struct {
	*Function
	events    map[*Node]int
	signals   []bool // by node
	segmentOf []int  // by node
	tails     []*Node
}

func (f *Function) cutSegments(syncs [][]dependency, end *Node) {
	c := cutter{f, map[*Node]int{}, make([]bool, len(syncs)), make([]int, len(syncs)), make([]*Node, len(f.Lanes))}
	for _, d := range slices.Concat(syncs...) {
		c.signals[d.on.Index] = true
		if _, ok := c.events[d.on]; !ok && d.on.Place != Host && d.need != submitted {
			c.events[d.on], f.Events = len(f.Events), append(f.Events, d.on.Lane)
		}
	}
	for _, n := range f.Nodes {
		if n.Timing != Early {
			segment := c.enter(n, syncs[n.Index])
			segment.Steps, segment.Cost = c.appendSteps(segment.Steps, n), segment.Cost+n.Cost
		}
	}
	if end != nil {
		c.enter(end, syncs[end.Index])
	}
	for index, rank := range f.Ranks(func(index int) time.Duration { return f.Segments[index].Cost }) {
		f.Segments[index].Rank = rank
	}
}

// enter returns the segment that a node goes to, once that has the steps that make it wait.
func (c *cutter) enter(n *Node, syncs []dependency) *Segment {
	tail := c.tails[n.Lane]
	c.tails[n.Lane] = n
	if tail != nil && !c.signals[tail.Index] && syncs == nil {
		c.segmentOf[n.Index] = c.segmentOf[tail.Index]
		return &c.Segments[c.segmentOf[n.Index]]
	}
	index := len(c.Segments)
	c.segmentOf[n.Index], c.Segments = index, append(c.Segments, Segment{Lane: n.Lane})
	segment := &c.Segments[index]
	waitFor := func(other *Node) {
		earlier := &c.Segments[c.segmentOf[other.Index]]
		if last := len(earlier.Triggers) - 1; last < 0 || earlier.Triggers[last] != index {
			earlier.Triggers = append(earlier.Triggers, index)
			segment.Waits++
		}
	}
	if tail != nil {
		waitFor(tail)
	}
	for _, d := range syncs {
		waitFor(d.on) // Even with an event: that must be recorded before anything waits for it.
		switch {
		case d.on.Place == Host:
		case d.need == seen:
			segment.Steps = slices.Insert(segment.Steps, 0, Step{Action: Await, Event: c.events[d.on]})
		case d.need == done:
			segment.Steps = append(segment.Steps, Step{Action: Wait, Event: c.events[d.on]})
		}
	}
	return segment
}

func (c *cutter) appendSteps(steps []Step, n *Node) []Step {
	if n.Timing == Late && n.Control == nil {
		steps = append(steps, Step{Action: Prepare, Node: n})
	}
	steps = append(steps, Step{Action: n.Action, Node: n})
	if event, ok := c.events[n]; ok {
		steps = append(steps, Step{Action: Record, Node: n, Event: event})
	}
	for _, buffer := range c.buffers(n) {
		if slot := &c.Slots[buffer]; slot.Home == InPool && slices.Contains(slot.LastUses, n) {
			steps = append(steps, Step{Action: Release, Node: n, Slot: buffer})
		}
	}
	return steps
}
