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
	syncs     [][]dependency // by node
	waiters   [][]int        // by node: those whose syncs name it, in order
	segmentOf []int          // by node
	tails     []*Node
}

func (f *Function) cutSegments(syncs [][]dependency, end *Node) {
	c := cutter{f, map[*Node]int{}, syncs, make([][]int, len(syncs)), make([]int, len(syncs)), make([]*Node, len(f.Lanes))}
	for index, dependencies := range syncs {
		for _, d := range dependencies {
			c.waiters[d.on.Index] = append(c.waiters[d.on.Index], index)
			if _, ok := c.events[d.on]; !ok && d.on.Place != Host && d.need != submitted {
				c.events[d.on], f.Events = len(f.Events), append(f.Events, d.on.Lane)
			}
		}
	}
	for nodes := slices.DeleteFunc(slices.Clone(f.Nodes), func(n *Node) bool { return n.Timing == Early }); len(nodes) > 0; {
		run, pays := f.regionAt(nodes)
		if pays {
			c.addRegion(run)
		} else {
			run = nodes[:max(len(run), 1)]
			for _, n := range run {
				segment := c.enter(n)
				segment.Steps, segment.Cost = c.appendSteps(segment.Steps, n), segment.Cost+n.Cost
			}
		}
		nodes = nodes[len(run):]
	}
	if end != nil {
		c.enter(end)
	}
	for index, rank := range f.Ranks(func(index int) time.Duration { return f.Segments[index].Cost }) {
		f.Segments[index].Rank = rank
	}
}

// enter returns the segment that a node goes to, once that has the steps that make it wait.
func (c *cutter) enter(n *Node) *Segment {
	tail, index := c.tails[n.Lane], len(c.Segments)
	if tail != nil && c.waiters[tail.Index] == nil && c.syncs[n.Index] == nil && c.Segments[c.segmentOf[tail.Index]].Region == nil {
		index = c.segmentOf[tail.Index]
	} else {
		c.Segments = append(c.Segments, Segment{Lane: n.Lane})
		c.trigger(tail, index)
		for _, d := range c.syncs[n.Index] {
			c.waitFor(d, n.Lane, index)
		}
	}
	c.tails[n.Lane], c.segmentOf[n.Index] = n, index
	return &c.Segments[index]
}

// trigger makes the last segment wait for that of a node, if there is one.
func (c *cutter) trigger(n *Node, index int) {
	if n == nil {
		return
	}
	earlier := &c.Segments[c.segmentOf[n.Index]]
	if last := len(earlier.Triggers) - 1; last < 0 || earlier.Triggers[last] != index {
		earlier.Triggers = append(earlier.Triggers, index)
		c.Segments[index].Waits++
	}
}

// waitFor gives the last segment what a node on the lane needs for a dependency.
func (c *cutter) waitFor(d dependency, lane, index int) {
	c.trigger(d.on, index) // Even with an event: that must be recorded before anything waits for it.
	switch segment := &c.Segments[index]; {
	case d.on.Place == Host:
	case d.need == seen:
		segment.Steps = slices.Insert(segment.Steps, 0, Step{Action: Await, Lane: lane, Event: c.events[d.on]})
	case d.need == done:
		segment.Steps = append(segment.Steps, Step{Action: Wait, Lane: lane, Event: c.events[d.on]})
	}
}

func (c *cutter) appendSteps(steps []Step, n *Node) []Step {
	if n.Timing == Late && n.Control == nil {
		steps = append(steps, Step{Action: Prepare, Lane: n.Lane, Node: n})
	}
	steps = append(steps, Step{Action: n.Action, Lane: n.Lane, Node: n})
	if event, ok := c.events[n]; ok {
		steps = append(steps, Step{Action: Record, Lane: n.Lane, Node: n, Event: event})
	}
	for _, buffer := range c.buffers(n) {
		if slot := &c.Slots[buffer]; slot.Home == InPool && slices.Contains(slot.LastUses, n) {
			steps = append(steps, Step{Action: Release, Lane: n.Lane, Node: n, Slot: buffer})
		}
	}
	return steps
}
