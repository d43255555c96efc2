package plan

import (
	"encoding/binary"
	"sync"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

// Layout is all that follows from the shapes of a plan's inputs.
type Layout struct {
	// Tensors has, by slot, every shape but the late ones, and the data that needs no run.
	Tensors []tensor.Tensor
	// Works has, by node, the work of those that are planned.
	Works []kernel.Work
	// Offsets has, by slot, where the buffers of the arena lie in it.
	Offsets []int
	// Arena is the size of the arena.
	Arena int
}

// Signature appends to key what tells the shapes of these tensors from any others.
func Signature(key []byte, tensors []*tensor.Tensor) []byte {
	for _, t := range tensors {
		if t != nil {
			key = append(key, byte(len(t.Shape)))
			for _, size := range t.Shape {
				key = binary.AppendUvarint(key, uint64(size))
			}
		}
	}
	return key
}

// maxLayouts bounds the cache. A text generator brings a new shape at every step, so a miss is
// made cheap rather than rare.
const maxLayouts = 16

type layoutCache struct {
	sync.Mutex
	bySignature map[string]*Layout
}

// Layout returns the layout for inputs that have the given Signature. It is safe for concurrent use.
func (p *Plan) Layout(signature []byte, inputs []*tensor.Tensor) (*Layout, error) {
	cache := &p.layouts
	cache.Lock()
	layout := cache.bySignature[string(signature)]
	cache.Unlock()
	if layout != nil {
		return layout, nil
	}
	layout, err := p.newLayout(inputs)
	if err != nil {
		return nil, err
	}
	cache.Lock()
	defer cache.Unlock()
	if len(cache.bySignature) == maxLayouts || cache.bySignature == nil {
		cache.bySignature = map[string]*Layout{}
	}
	cache.bySignature[string(signature)] = layout
	return layout, nil
}

func (p *Plan) newLayout(inputs []*tensor.Tensor) (*Layout, error) {
	l := &Layout{Tensors: make([]tensor.Tensor, len(p.Slots)), Works: make([]kernel.Work, len(p.Nodes))}
	for slot := range p.Slots {
		l.Tensors[slot] = p.Slots[slot].Tensor
	}
	for i, slot := range p.Inputs {
		l.Tensors[slot].Shape = append(tensor.Shape{}, inputs[i].Shape...)
	}
	for _, n := range p.Nodes {
		if err := l.size(n); err != nil {
			return nil, n.Origin.Blame(err)
		}
	}
	l.Offsets, l.Arena = p.placeBuffers(l.Tensors)
	return l, nil
}

// size finds the shapes of a node's outputs, and the values too if the node is early.
func (l *Layout) size(n *Node) (err error) {
	switch n.Timing {
	case Planned:
		if l.Works[n.Index], err = n.Prepare(Pick(l.Tensors, n.Inputs)); err != nil {
			return err
		}
		for i, slot := range n.Outputs {
			l.Tensors[slot].Shape = l.Works[n.Index].Outputs[i]
		}
	case Early:
		types := make([]tensor.Type, len(n.Outputs))
		for i, slot := range n.Outputs {
			types[i] = l.Tensors[slot].Type
		}
		outputs, err := n.Evaluate(Pick(l.Tensors, n.Inputs), types, device.Make)
		if err != nil {
			return err
		}
		for i, slot := range n.Outputs {
			l.Tensors[slot] = *outputs[i]
		}
	}
	return nil
}

// Pick returns the tensors in the given slots, with nil for Absent.
func Pick(tensors []tensor.Tensor, slots []int) []*tensor.Tensor {
	picked := make([]*tensor.Tensor, len(slots))
	for i, slot := range slots {
		if slot != Absent {
			picked[i] = &tensors[slot]
		}
	}
	return picked
}
