package split

import (
	"cmp"
	"math"
	"slices"
)

// dominating is the share of a model beyond which a node that holds graphs leaves nothing to split.
const dominating = 0.9

// choose returns the placed nodes of each stage.
func (m *model) choose(o Options) ([][]*node, error) {
	order := m.placed(m.nodes)
	if o.Stages == 1 {
		return [][]*node{order}, nil
	}
	if err := m.checkDominated(o); err != nil {
		return nil, err
	}
	if len(order) < o.Stages {
		return nil, refuse("it has too few nodes: %d, beside those that only prepare constants, sizes and masks", len(order))
	}
	l, untyped := m.line(order, o.ByWeights)
	starts, score := l.cut(o.Stages)
	// A file may interleave branches that are better taken one after the other.
	deep := m.placed(m.depthFirst())
	other, _ := m.line(deep, o.ByWeights)
	if otherStarts, otherScore := other.cut(o.Stages); otherScore.beats(score) {
		order, starts = deep, otherStarts
	}
	if starts == nil {
		return nil, refuse("only a run tells the type of %q, from %v, and a part must declare the types of its inputs: "+
			"register the custom operator that it comes from with the types of its outputs", untyped, m.producers[untyped])
	}
	stages := make([][]*node, o.Stages)
	for i, start := range slices.Backward(starts) {
		order, stages[i] = order[:start], order[start:]
	}
	return stages, nil
}

func (m *model) placed(nodes []*node) []*node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return n.role != placed })
}

// depthFirst returns the nodes in an order that finishes each input of a node before it starts the next.
func (m *model) depthFirst() (order []*node) {
	type visit struct {
		*node
		unread []string
	}
	seen := map[*node]bool{nil: true}
	for stack := []visit{{nil, namesOf(m.def.Outputs)}}; ; {
		switch top := &stack[len(stack)-1]; {
		case len(top.unread) > 0:
			n := m.producers[top.unread[0]]
			if top.unread = top.unread[1:]; !seen[n] {
				seen[n], stack = true, append(stack, visit{n, n.reads})
			}
		case top.node == nil:
			return order
		default:
			order, stack = append(order, top.node), stack[:len(stack)-1]
		}
	}
}

func (m *model) checkDominated(o Options) error {
	all, what := map[any]float64{}, "cost"
	if o.ByWeights {
		what = "weights"
	}
	own := make([]float64, len(m.nodes))
	var total float64
	for i, n := range m.nodes {
		for key, size := range m.burdens([]*node{n}, o.ByWeights) {
			own[i], total, all[key] = own[i]+size, total+size-all[key], size
		}
	}
	for i, n := range m.nodes {
		if n.role == placed && n.control && own[i] > dominating*total {
			return refuse("%v has %.0f%% of its %s, and control flow stays whole", n, 100*own[i]/total, what)
		}
	}
	return nil
}

// burdens returns what is to be balanced of some nodes. A part bears that of each key once.
func (m *model) burdens(nodes []*node, byWeights bool) map[any]float64 {
	burdens := map[any]float64{}
	for _, n := range nodes {
		if !byWeights {
			burdens[n] = n.cost
			continue
		}
		for _, w := range m.weightsOf(n) {
			burdens[w] = float64(w.size)
		}
	}
	return burdens
}

// withCopies returns a placed node, and the copied nodes that go where it goes.
func (m *model) withCopies(n *node) []*node {
	group := []*node{n}
	m.walk(n.reads, func(behind *node) bool {
		if behind.role == copied {
			group = append(group, behind)
		}
		return behind.role == copied
	})
	return group
}

// line lays placed nodes out in a row. It also returns a value of no known type that bars cuts, if any.
func (m *model) line(order []*node, byWeights bool) (l line, untyped string) {
	l = line{burdens: make([][]int, len(order)), gaps: make([]gap, len(order)+1)}
	numbers, first, last := map[any]int{}, map[string]int{}, map[string]int{}
	var values []string
	meet := func(name string, i int) {
		if _, met := first[name]; !met {
			first[name], values = i, append(values, name)
		}
		last[name] = i
	}
	for i, n := range order {
		group := m.withCopies(n)
		burdens := m.burdens(group, byWeights)
		burdens[n] = math.Ceil(burdens[n]) + 1 // Nodes that have no weights are spread too.
		for key, size := range burdens {
			if _, known := numbers[key]; !known {
				numbers[key], l.sizes = len(l.sizes), append(l.sizes, int64(size))
			}
			l.burdens[i] = append(l.burdens[i], numbers[key])
		}
		for _, member := range group {
			for _, name := range member.reads {
				if from := m.producers[name]; from != nil && from.role == placed || from == nil && m.def.Constants[name] == nil {
					meet(name, i)
				}
			}
		}
		for _, name := range present(n.Outputs) {
			meet(name, i)
		}
	}
	// Each value adds to the gaps that it spans: here at the first, and taken off again after the last.
	for _, name := range values {
		if first[name] == last[name] {
			continue
		}
		crossing := m.crossing(name)
		if crossing.barred > 0 {
			untyped = cmp.Or(untyped, name)
		}
		l.gaps[first[name]+1].add(crossing, 1)
		l.gaps[last[name]+1].add(crossing, -1)
	}
	for i := range order {
		l.gaps[i+1].add(l.gaps[i], 1)
	}
	return l, untyped
}

// crossing returns what it takes to send a value.
func (m *model) crossing(name string) gap {
	const most = 1 << 40 // so that no sum overflows
	g, t := gap{bytes: int64(min(m.bytes(name), most))}, m.certain.values[name].Type
	if t == 0 {
		g.barred = 1
	}
	// Nothing tells how large a sequence is, and the optimizer no longer sees its items.
	if m.fused[name] || t.IsContainer() && m.producers[name] != nil {
		g.fusions = 1
	}
	return g
}
