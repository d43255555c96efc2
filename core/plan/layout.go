package plan

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

// Layout is all that follows from the shapes of a function's inputs.
type Layout struct {
	// Function is what to run: the one that was asked, or a leaner one that keeps to the budgets.
	Function *Function
	// Tensors has, by slot, every shape but the late ones, and the data that needs no run.
	Tensors []tensor.Tensor
	// Works has, by node, the work of those that are planned, and Scratch where its memory lies.
	Works   []*kernel.Work
	Scratch []int
	// Offsets has, by slot, where the buffers of an arena lie in it.
	Offsets []int
	// Arenas has, by place, the size of the arena: the peak of planned memory.
	Arenas []int
}

// ScratchSize returns the bytes of scratch memory that a node of the function needs for some work,
// which is nil for a node that is not planned.
func (f *Function) ScratchSize(w *kernel.Work) int {
	if w == nil {
		return 0
	}
	return kernel.ScratchSize(w, f.options.Seats)
}

// Signature appends to key what tells the types and shapes of these tensors from any others.
func Signature(key []byte, tensors []*tensor.Tensor) []byte {
	for _, t := range tensors {
		if t != nil {
			key = append(binary.AppendUvarint(key, uint64(t.Type)), byte(len(t.Shape)))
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
	order       []string // the oldest first
}

// Layout returns the layout for inputs that have the given Signature. It is safe for concurrent use.
func (f *Function) Layout(signature []byte, inputs []*tensor.Tensor) (*Layout, error) {
	cache := &f.layouts
	cache.Lock()
	layout := cache.bySignature[string(signature)]
	cache.Unlock()
	if layout != nil {
		return layout, nil
	}
	layout, err := f.newLayout(inputs)
	if err == nil {
		layout, err = layout.withinBudgets(inputs)
	}
	if err != nil {
		return nil, err
	}
	cache.Lock()
	defer cache.Unlock()
	if cache.bySignature == nil {
		cache.bySignature = map[string]*Layout{}
	}
	if len(cache.order) == maxLayouts {
		delete(cache.bySignature, cache.order[0])
		cache.order = cache.order[1:]
	}
	key := string(signature)
	cache.bySignature[key], cache.order = layout, append(cache.order, key)
	return layout, nil
}

func (f *Function) newLayout(inputs []*tensor.Tensor) (*Layout, error) {
	l := &Layout{Function: f, Tensors: make([]tensor.Tensor, len(f.Slots)), Works: make([]*kernel.Work, len(f.Nodes))}
	for slot := range f.Slots {
		l.Tensors[slot] = f.Slots[slot].Tensor
	}
	for i, slot := range f.Inputs {
		// Kernels were built and prepared on these promises, so hold even a body's inputs to them.
		in, promised := inputs[i], &f.Slots[slot]
		if promised.Type != 0 && promised.Type != in.Type {
			return nil, fmt.Errorf("input %d of %s is %v, expected %v", i, f.Name, in.Type, promised.Type)
		}
		if promised.Fixed && !slices.Equal(promised.Shape, in.Shape) {
			return nil, fmt.Errorf("input %d of %s has shape %v, expected %v", i, f.Name, in.Shape, promised.Shape)
		}
		l.Tensors[slot] = tensor.Tensor{Type: in.Type, Shape: append(tensor.Shape{}, in.Shape...)}
	}
	p := &preparer{func(slot int) *tensor.Tensor { return &l.Tensors[slot] }, make([]prepared, f.kinds+1)}
	nodes := f.sizing
	if nodes == nil {
		nodes = f.Nodes
	}
	for _, n := range nodes {
		if err := l.size(n, p); err != nil {
			return nil, n.Origin.Blame(err)
		}
	}
	l.placeBuffers()
	return l, nil
}

// size finds the shapes of a node's outputs, and the values too if the node is early.
func (l *Layout) size(n *Node, p *preparer) (err error) {
	switch {
	case n.Class == Static:
		l.Works[n.Index] = n.work
	case n.Timing == Planned:
		if l.Works[n.Index], err = p.prepare(n); err != nil {
			return err
		}
		for i, slot := range n.Outputs {
			l.Tensors[slot].Shape = l.Works[n.Index].Outputs[i]
		}
	case n.Timing == Early:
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
