package split

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// role says which parts have a node.
type role uint8

const (
	// placed nodes are in one part, from which later ones are sent their results.
	placed role = iota
	// copied nodes are in each part that needs them.
	copied
	// A measuring node is a Shape. It is copied, but a part that lacks its input is sent only the sizes.
	measuring
)

// basis is the most that a value depends on.
type basis uint8

const (
	onConstants basis = iota
	onSizes
	onIndices // inputs of integers or bools, of which masks and positions are made
	onData
)

const (
	// copiedShare is how much of the model's cost each part may spend on making masks again.
	copiedShare = 0.02
	// largeWeight is the size from which a constant is an embedding, and not a part of a mask's formula.
	largeWeight = 4 << 10
)

// assignRoles picks the nodes that are better computed again than sent. A part that has them sees
// the constants and the relations between sizes that the whole model sees, and optimizes as well.
func (m *model) assignRoles() {
	m.foldSizes()
	var budget float64
	for _, n := range m.nodes {
		budget += copiedShare * n.cost
	}
	bases := map[string]basis{}
	for _, port := range Required(m.def) {
		if bases[port.Name] = onData; isIndex(port.Type) {
			bases[port.Name] = onIndices
		}
	}
	for _, n := range m.nodes {
		on := onConstants
		for _, name := range n.reads {
			on = max(on, bases[name])
		}
		switch {
		case n.impure:
		case on == onConstants:
			n.role = copied
		case slices.ContainsFunc(n.Outputs, func(name string) bool { return m.outputs[name].Name != "" }):
		case n.Op == "Shape" && m.rank(n.reads[0]) < tensor.MaxRank:
			n.role, on = measuring, onSizes
		case n.Op == "DequantizeLinear" && m.isWeightless(n): // Its readers take codes, which are also smaller.
			n.role = copied
		case on == onSizes && m.isArithmetic(n):
			n.role = copied
		case n.cost <= budget && (on == onSizes || on == onIndices && m.isWeightless(n) && !m.shrinks(n)):
			n.role, budget = copied, budget-n.cost
		}
		if n.role == placed {
			on = onData
		}
		for _, name := range n.Outputs {
			bases[name] = on
		}
	}
}

// foldSizes makes a constant of each Shape and Size that is the same in all runs.
func (m *model) foldSizes() {
	for _, n := range m.nodes {
		if n.Op != "Shape" && n.Op != "Size" {
			continue
		}
		if known := m.certain.values[n.Outputs[0]].Const; known != nil {
			n.reads = nil
			n.NodeDef = &graph.NodeDef{Name: n.Name, Op: "Constant", Version: graph.Newest, Outputs: n.Outputs, Attrs: graph.Attrs{"value": known.Clone()}}
		}
	}
	m.prune()
}

func isIndex(t tensor.Type) bool { return t == tensor.Int64 || t == tensor.Int32 || t == tensor.Bool }

// rank returns the highest that a value may have.
func (m *model) rank(name string) int {
	if v := m.certain.values[name]; v != nil && v.Ranked {
		return len(v.Shape)
	}
	return tensor.MaxRank
}

// isArithmetic reports whether a node gives only a few sizes.
func (m *model) isArithmetic(n *node) bool {
	return !slices.ContainsFunc(present(n.Outputs), func(name string) bool { return m.bytes(name) > 8*graph.MaxElems })
}

// isWeightless reports whether a node, and the copied ones that it needs, have only small constants.
func (m *model) isWeightless(n *node) bool {
	weightless := true
	check := func(n *node) {
		for _, size := range m.weightsOf(n) {
			weightless = weightless && size < largeWeight
		}
	}
	check(n)
	m.walk(n.reads, func(behind *node) bool {
		if behind.role == copied {
			check(behind)
		}
		return weightless && behind.role == copied
	})
	return weightless
}

// shrinks reports whether a node's result is far less to send than an input of the model that it reads.
func (m *model) shrinks(n *node) bool {
	const far = 8 // as bools are, of int64
	written := 0
	for _, name := range present(n.Outputs) {
		written += m.bytes(name)
	}
	return slices.ContainsFunc(n.reads, func(name string) bool { return m.inputs[name].Name != "" && m.bytes(name) > far*written })
}
