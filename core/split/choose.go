package split

import (
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/optimize"
)

// dominating is the share of a model beyond which a node that holds graphs leaves nothing to split.
const dominating = 0.9

// choose returns the placed nodes of each stage.
func (m *model) choose(o Options) ([][]*node, error) {
	// A file may interleave branches that are better taken one after the other.
	orders := [][]*node{m.placed(m.nodes), m.placed(m.depthFirst())}
	if o.Stages == 1 {
		return orders[:1], nil
	}
	if err := m.checkDominated(o); err != nil {
		return nil, err
	}
	if len(orders[0]) < o.Stages {
		return nil, refuse("it has too few nodes: %d, beside those that only prepare constants, sizes and masks", len(orders[0]))
	}
	best := cut([]line{m.line(orders[0], o.ByWeights), m.line(orders[1], o.ByWeights)}, o.Stages)
	order, stages := orders[best.line], make([][]*node, o.Stages)
	if err := m.checkTyped(order, best.starts); err != nil {
		return nil, err
	}
	for i, start := range slices.Backward(best.starts) {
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

// checkDominated fails if nearly all of the model lies within one node's graphs.
func (m *model) checkDominated(o Options) error {
	sum := func(nodes ...*node) (total float64) {
		for _, size := range m.burdens(nodes, o.ByWeights) {
			total += size
		}
		return total
	}
	total, what := sum(m.nodes...), "cost"
	if o.ByWeights {
		what = "weights"
	}
	for _, n := range m.placed(m.nodes) {
		whole := "control flow"
		if m.Callee(n.NodeDef) != nil {
			whole = "a call of a function"
		} else if optimize.ControlFlow[n.Op] == 0 {
			continue
		}
		if own := sum(n); own > dominating*total {
			return refuse("%v has %.0f%% of its %s, and %s stays whole", n, 100*own/total, what, whole)
		}
	}
	return nil
}

// checkTyped fails if a value of no known type crosses a cut, and names the node that is the cause.
func (m *model) checkTyped(order []*node, starts []int) error {
	untyped := func(name string) bool { return m.producers[name] != nil && m.certain.values[name].Type == 0 }
	for _, s := range m.spans(order) {
		if !untyped(s.name) || !slices.ContainsFunc(starts, func(start int) bool { return s.first < start && start <= s.last }) {
			continue
		}
		cause := m.producers[s.name]
		for slices.ContainsFunc(cause.reads, untyped) {
			cause = m.producers[cause.reads[slices.IndexFunc(cause.reads, untyped)]]
		}
		return refuse("a part must declare the type of %q, which only a run of %v tells: "+
			"register that operator with the types of its outputs", s.name, cause)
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
		for where, size := range m.weightsOf(n) {
			burdens[where] = float64(size)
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

// span has the positions of the first and the last node that give or read a value.
type span struct {
	name        string
	first, last int
}

// spans returns those of the values that may have to be sent: the inputs, and what placed nodes give.
func (m *model) spans(order []*node) (spans []span) {
	positions := map[string]int{}
	meet := func(name string, i int) {
		if _, met := positions[name]; !met {
			positions[name], spans = len(spans), append(spans, span{name: name, first: i})
		}
		spans[positions[name]].last = i
	}
	for i, n := range order {
		for _, member := range m.withCopies(n) {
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
	return slices.DeleteFunc(spans, func(s span) bool { return s.first == s.last })
}

// line lays placed nodes out in a row.
func (m *model) line(order []*node, byWeights bool) line {
	l, positions := line{burdens: make([][]int, len(order)), gaps: make([]price, len(order)+1)}, map[any]int{}
	for i, n := range order {
		burdens := m.burdens(m.withCopies(n), byWeights)
		burdens[n] = math.Ceil(burdens[n]) + 1 // Nodes that have no weights are spread too.
		for key, size := range burdens {
			if _, known := positions[key]; !known {
				positions[key], l.sizes = len(l.sizes), append(l.sizes, int64(size))
			}
			l.burdens[i] = append(l.burdens[i], positions[key])
		}
	}
	// Each value adds to the gaps that it spans: here at the first, and taken off again after the last.
	for _, s := range m.spans(order) {
		p := m.price(s.name)
		l.gaps[s.first+1], l.gaps[s.last+1] = l.gaps[s.first+1].plus(p, 1), l.gaps[s.last+1].plus(p, -1)
	}
	for i := range order {
		l.gaps[i+1] = l.gaps[i+1].plus(l.gaps[i], 1)
	}
	return l
}

// price returns what it takes to send a value.
func (m *model) price(name string) price {
	p, t := price{sentBytes: int64(m.bytes(name))}, m.certain.values[name].Type
	if t == 0 {
		p[untypedValues] = 1
	}
	// Nothing tells how large a sequence is, and the optimizer no longer sees its items.
	if m.fused[name] || m.hidesSize(name) || t.IsContainer() && m.producers[name] != nil {
		p[fusedBytes] = max(p[sentBytes], 1)
	}
	return p
}

// hidesSize reports whether the whole model knows a size of a value that a port cannot promise, such
// as a number of heads that a Reshape infers. Patterns after the cut might then not match.
func (m *model) hidesSize(name string) bool {
	certain, tied := m.certain.values[name], m.tied.values[name]
	return certain.Ranked && !slices.EqualFunc(certain.Shape, tied.Shape, func(promised, usual graph.Dim) bool {
		size, known := usual.Value()
		return !known || promised.Is(size)
	})
}
