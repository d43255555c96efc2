package graph

import "slices"

// prune drops what no output needs, in bodies too, and counts the uses by the nodes that are left.
// It goes backwards, so it knows all the readers of a node when it comes to it, and sees each once.
func (g *Graph) prune() {
	clearUses(g.Inputs)
	clearUses(g.Outputs)
	for _, n := range g.Nodes {
		clearUses(n.Inputs)
		clearUses(n.Outputs)
	}
	countUses(g.Outputs)
	for _, n := range slices.Backward(g.Nodes) {
		if !n.needed() {
			continue
		}
		switch c := n.Control; {
		case c == nil:
		case n.Op == OpIf:
			n.narrow(1, 0)
		case n.Op == OpLoop:
			c.Empty = keepLast(c.Empty, areRead(n.Outputs[c.Carried:]))
			n.narrow(LoopCarried+c.Carried+c.Sliced, c.Carried)
		}
		countUses(n.Inputs)
	}
	g.Nodes = slices.DeleteFunc(g.Nodes, func(n *Node) bool { return !n.needed() })
}

// narrow drops the unread outputs of an OpIf or an OpLoop, prunes its bodies, and drops the inputs
// that none of them then reads. The given numbers of first inputs and outputs stay in any case.
func (n *Node) narrow(inputs, outputs int) {
	wanted, read := areRead(n.Outputs[outputs:]), make([]bool, len(n.Inputs)-inputs)
	for _, body := range n.Control.Bodies {
		body.Outputs = keepLast(body.Outputs, wanted)
		body.prune()
		for i, v := range body.Inputs[len(body.Inputs)-len(read):] {
			read[i] = read[i] || v.uses > 0
		}
	}
	for _, body := range n.Control.Bodies {
		body.Inputs = keepLast(body.Inputs, read)
	}
	n.Inputs, n.Outputs = keepLast(n.Inputs, read), keepLast(n.Outputs, wanted)
}

// keepLast returns a copy of a list, which has of its last len(keep) elements only the marked ones.
func keepLast[E any](list []E, keep []bool) []E {
	first := len(list) - len(keep)
	kept := slices.Clone(list)[:first]
	for i, element := range list[first:] {
		if keep[i] {
			kept = append(kept, element)
		}
	}
	return kept
}

func areRead(values []*Value) []bool {
	read := make([]bool, len(values))
	for i, v := range values {
		read[i] = v.uses > 0
	}
	return read
}

func (n *Node) needed() bool {
	return slices.ContainsFunc(n.Outputs, func(v *Value) bool { return v.uses > 0 })
}

func clearUses(values []*Value) {
	for _, v := range values {
		if v != nil {
			v.uses = 0
		}
	}
}

func countUses(values []*Value) {
	for _, v := range values {
		if v != nil {
			v.uses++
		}
	}
}
