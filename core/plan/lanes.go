package plan

import (
	"cmp"
	"slices"
)

// need is how far another node must have come before a node may go on.
type need uint8

const (
	submitted need = iota // its output's shape is known
	done                  // before this node starts, which for a stream is later than it is queued
	seen                  // done, and the host knows it
)

// dependency is what a node needs of another.
type dependency struct {
	on   *Node
	need need
}

// scheduler gives each node a lane, and keeps those dependencies that nothing else implies.
type scheduler struct {
	*Function
	lanes  func(place int) int
	tails  []*Node        // by lane: the last node so far
	seen   []clock        // by node: what the host knows to be done before it is submitted
	syncs  [][]dependency // by node
	reader []*Node        // by node: the first that depends on it
}

// schedule orders the nodes on at most so many lanes at each place, and makes their segments.
func (f *Function) schedule(lanes func(place int) int) {
	f.number()
	count := len(f.Nodes) + 1 // with the end
	s := scheduler{Function: f, lanes: lanes, seen: make([]clock, count), syncs: make([][]dependency, count), reader: make([]*Node, count)}
	first := 0
	for index, n := range f.Nodes {
		if n.joins != nil {
			continue
		}
		if n.Timing != Early {
			s.addBranch(f.Nodes[first : index+1])
		}
		first = index + 1
	}
	end := s.addEnd()
	f.markLastUses()
	f.cutSegments(s.syncs, end)
}

func (s *scheduler) dependencies(n *Node) []dependency {
	var all []dependency
	for i, slot := range n.Inputs {
		if slot == Absent {
			continue
		}
		switch on := s.Slots[slot].Producer; {
		case on == nil || on.Timing == Early:
		case slices.Contains(n.Unread, i):
			if on.Timing == Late {
				all = append(all, dependency{on, submitted})
			}
		case s.Slots[slot].Place == Host || n.Place != on.Place:
			// A stream can wait only for those of its own device, and not for the host's memory.
			all = append(all, dependency{on, seen})
		default:
			all = append(all, dependency{on, done})
		}
	}
	return all
}

// addBranch schedules a node, after the cheap ones that join it.
func (s *scheduler) addBranch(nodes []*Node) {
	each := make([][]dependency, len(nodes))
	var outside []dependency
	for i, n := range nodes {
		each[i] = s.dependencies(n)
		for _, d := range each[i] {
			if d.on.Index < nodes[0].Index {
				outside = append(outside, d)
			}
		}
	}
	lane, throttle := s.chooseLane(nodes[0].Place, outside)
	if throttle != nil {
		each[0] = append(each[0], dependency{throttle, seen})
	}
	for i, n := range nodes {
		s.add(n, lane, each[i])
	}
}

// chooseLane returns a lane that holds a node back no further than its dependencies do, if it can.
// If not, it may name a further node to wait for.
func (s *scheduler) chooseLane(place int, dependencies []dependency) (lane int, throttle *Node) {
	var latest *Node
	for _, d := range dependencies {
		if d.on.Place == place && s.tails[d.on.Lane] == d.on && (latest == nil || d.on.Index > latest.Index) {
			latest = d.on
		}
	}
	if latest != nil {
		return latest.Lane, nil
	}
	var oldest *Node
	lanes := 0
	for _, tail := range s.tails {
		if tail.Place != place {
			continue
		}
		if slices.ContainsFunc(dependencies, func(d dependency) bool { return d.on.after.covers(tail) }) {
			return tail.Lane, nil
		}
		if lanes++; oldest == nil || tail.Index < oldest.Index {
			oldest = tail
		}
	}
	if lanes < max(s.lanes(place), 1) {
		s.Lanes, s.tails = append(s.Lanes, place), append(s.tails, nil)
		return len(s.Lanes) - 1, nil
	}
	// Were the lane free to race ahead of those that read it, all its results would be live at once.
	if reader := s.reader[oldest.Index]; place == Host && reader != nil && reader.Place == Host {
		throttle = reader
	}
	return oldest.Lane, throttle
}

// add puts a node at the end of a lane.
func (s *scheduler) add(n *Node, lane int, dependencies []dependency) {
	n.Lane, n.after = lane, nil
	known := &s.seen[n.Index]
	if tail := s.tails[lane]; tail != nil {
		n.after, *known = tail.after, s.seen[tail.Index]
	}
	// A later node may imply an earlier one, and a greater need a lesser, but never the other way.
	slices.SortFunc(dependencies, func(a, b dependency) int {
		return cmp.Or(cmp.Compare(b.on.Index, a.on.Index), cmp.Compare(b.need, a.need))
	})
	for _, d := range dependencies {
		s.reader[d.on.Index] = cmp.Or(s.reader[d.on.Index], n)
		if d.on.Place == Host {
			d.need = seen // On the host, all three are one.
		}
		if d.need == seen && (known.covers(d.on) || d.on.Place == Host && d.on.Lane == lane) || d.need < seen && before(d.on, n) {
			continue
		}
		s.syncs[n.Index] = append(s.syncs[n.Index], d)
		*known = known.join(s.seen[d.on.Index])
		if d.need == seen {
			*known = known.join(past(d.on))
		}
		if n.after = n.after.join(*known); d.need == done {
			n.after = n.after.join(past(d.on))
		}
	}
	s.tails[lane] = n
}

// addEnd returns a node, of no action, that waits for the streams, so that a function's memory is
// at rest when it ends. It returns nil if the host has seen them end already.
func (s *scheduler) addEnd() *Node {
	var known clock
	for _, tail := range s.tails {
		known = known.join(s.seen[tail.Index])
	}
	var pending []dependency
	for _, tail := range s.tails {
		if tail.Place != Host && !known.covers(tail) {
			pending = append(pending, dependency{tail, seen})
		}
	}
	if pending == nil {
		return nil
	}
	end := &Node{Index: len(s.Nodes)}
	lane, _ := s.chooseLane(Host, pending)
	s.add(end, lane, pending)
	return end
}
