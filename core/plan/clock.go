package plan

import "slices"

// clock is a vector clock: for each lane, how far it is known to be done. It covers the nodes of a
// lane whose indices are below its figure there. Nodes share clocks, so none is ever changed.
type clock []int32

func (c clock) covers(n *Node) bool { return n.Lane < len(c) && int(c[n.Lane]) > n.Index }

func (c clock) join(other clock) clock {
	joined := slices.Concat(c, make(clock, max(0, len(other)-len(c))))
	for lane, time := range other {
		joined[lane] = max(joined[lane], time)
	}
	return joined
}

// past returns what is known once a node is done.
func past(n *Node) clock {
	own := make(clock, n.Lane+1)
	own[n.Lane] = int32(n.Index + 1)
	return own.join(n.after)
}

// before reports whether u is done before n starts. On a stream, submitted is not done.
func before(u, n *Node) bool { return u.Lane == n.Lane && u.Index < n.Index || n.after.covers(u) }
