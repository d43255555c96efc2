package plan

import (
	"slices"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/weights"
)

// builder gives each value of a graph a slot, and each node a kernel.
type builder struct {
	*Plan
	target backend.Backend
	store  *weights.Store
	slots  map[*graph.Value]int
}

func buildKernels(g *graph.Graph, target backend.Backend, store *weights.Store) (*Plan, error) {
	b := builder{Plan: &Plan{}, target: target, store: store, slots: map[*graph.Value]int{}}
	for _, v := range g.Inputs {
		b.slots[v] = b.addSlot(v.Type, InCaller)
		b.Inputs = append(b.Inputs, b.slots[v])
	}
	for _, n := range g.Nodes {
		if err := b.build(n); err != nil {
			return nil, n.Origin.Blame(err)
		}
	}
	for _, v := range g.Outputs {
		slot, err := b.slot(v, true)
		if err != nil {
			return nil, err
		}
		b.Outputs = append(b.Outputs, slot)
	}
	return b.Plan, nil
}

func (b *builder) build(n *graph.Node) error {
	k, err := b.target.Build(n, b.store)
	if err != nil {
		return err
	}
	node := &Node{Kernel: k, Origin: n.Origin}
	for i, v := range n.Inputs {
		slot, err := b.slot(v, !slices.Contains(k.Unread, i))
		if err != nil {
			return err
		}
		node.Inputs = append(node.Inputs, slot)
	}
	for _, v := range n.Outputs {
		b.slots[v] = b.addOutput(node, v.Type)
	}
	b.Nodes = append(b.Nodes, node)
	return nil
}

// slot returns the slot of a value. A constant's data is stored once something reads it.
func (b *builder) slot(v *graph.Value, read bool) (int, error) {
	if v == nil {
		return Absent, nil
	}
	slot, ok := b.slots[v]
	if !ok {
		slot = b.addSlot(v.Type, InStore)
		b.slots[v], b.Slots[slot].Shape = slot, v.Const.Shape
	}
	if v.Const != nil && read && b.Slots[slot].Data == nil {
		kept, err := b.store.Keep(v.Const)
		if err != nil {
			return 0, err
		}
		b.Slots[slot].Tensor = *kept
	}
	return slot, nil
}

func (p *Plan) addSlot(t tensor.Type, home Home) int {
	slot := len(p.Slots)
	p.Slots = append(p.Slots, Slot{Tensor: tensor.Tensor{Type: t}, Buffer: slot, Home: home})
	return slot
}

func (p *Plan) addOutput(n *Node, t tensor.Type) int {
	slot := p.addSlot(t, InArena)
	p.Slots[slot].producer = n
	if n.View {
		p.Slots[slot].Buffer = p.Slots[n.Inputs[0]].Buffer
	}
	n.Outputs = append(n.Outputs, slot)
	return slot
}
