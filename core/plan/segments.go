package plan

import "slices"

// producers returns the nodes that must have run before n, each once.
func (p *Plan) producers(n *Node) []*Node {
	var nodes []*Node
	seen := map[*Node]bool{}
	for _, slot := range n.Inputs {
		if slot == Absent {
			continue
		}
		if producer := p.Slots[slot].producer; producer != nil && producer.Timing != Early && !seen[producer] {
			nodes, seen[producer] = append(nodes, producer), true
		}
	}
	return nodes
}

// chain numbers the nodes, and splits those that run into chains: stretches of the order in which
// each node reads the one before it. Nothing within a chain could run at the same time, so a chain
// is dispatched once.
func (p *Plan) chain() [][]*Node {
	var chains [][]*Node
	var previous *Node
	for index, n := range p.Nodes {
		if n.Index = index; n.Timing == Early {
			continue
		}
		if !slices.Contains(p.producers(n), previous) {
			chains = append(chains, nil)
		}
		chains[len(chains)-1], previous = append(chains[len(chains)-1], n), n
	}
	return chains
}

// markLastUses notes for each buffer the last node that writes or reads it.
func (p *Plan) markLastUses() {
	for _, n := range p.Nodes {
		for _, buffer := range p.buffers(n) {
			p.Slots[buffer].lastUse = n
		}
	}
}

// buffers returns those that a node reads or writes, each once.
func (p *Plan) buffers(n *Node) []int {
	var buffers []int
	for _, slot := range n.reads() {
		buffers = append(buffers, p.Slots[slot].Buffer)
	}
	for _, slot := range n.Outputs {
		buffers = append(buffers, p.Slots[slot].Buffer)
	}
	slices.Sort(buffers)
	return slices.Compact(buffers)
}

// addSegments makes a segment of each chain, which waits for the chains that it reads.
func (p *Plan) addSegments(chains [][]*Node) {
	p.Segments = make([]Segment, len(chains))
	segmentOf := make([]int, len(p.Nodes))
	for index, chain := range chains {
		segment := &p.Segments[index]
		for _, n := range chain {
			segmentOf[n.Index] = index
			segment.Steps = append(segment.Steps, p.steps(n)...)
			for _, producer := range p.producers(n) {
				before := &p.Segments[segmentOf[producer.Index]]
				if last := len(before.Triggers) - 1; before != segment && (last < 0 || before.Triggers[last] != index) {
					before.Triggers = append(before.Triggers, index)
					segment.Waits++
				}
			}
		}
	}
}

func (p *Plan) steps(n *Node) []Step {
	var steps []Step
	if n.Timing == Late {
		steps = append(steps, Step{Action: Prepare, Node: n})
	}
	if n.View {
		steps = append(steps, Step{Action: Alias, Node: n})
	} else {
		steps = append(steps, Step{Action: Launch, Node: n})
	}
	for _, buffer := range p.buffers(n) {
		if slot := &p.Slots[buffer]; slot.Home == InPool && slot.lastUse == n {
			steps = append(steps, Step{Action: Release, Slot: buffer})
		}
	}
	return steps
}
