package plan

import (
	"maps"
	"slices"
	"time"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

const (
	// cheapTime is about what it costs to hand a segment to another thread.
	cheapTime = 5 * time.Microsecond
	// opaqueTime is taken for a node whose work no back end can estimate.
	opaqueTime = 100 * time.Microsecond
	// smallValue is the most bytes of a value that a layout holds: the pads of the highest rank.
	smallValue = graph.MaxElems * 8
)

// builder gives each value of a graph a slot at each place that needs it, and each node a kernel.
type builder struct {
	*Function
	planner *planner
	places  placement
	kinds   map[string]int
	slots   map[located]int
	origins map[*graph.Value]int // the first slot of each value that is not constant
}

func (p *planner) buildNodes(f *Function, g *graph.Graph, places placement, ends Ends) error {
	b := builder{f, p, places, map[string]int{}, map[located]int{}, make(map[*graph.Value]int, len(g.Nodes))}
	inputPlaces, outputPlaces := map[int]int{}, map[int]int{}
	maps.Copy(inputPlaces, ends.Resident.Inputs)
	maps.Copy(outputPlaces, ends.Resident.Outputs)
	for _, c := range ends.Carried {
		outputPlaces[c.Output] = places.placeOf(g.Outputs[c.Output])
		inputPlaces[c.Input] = outputPlaces[c.Output]
	}
	for i, v := range g.Inputs {
		slot := f.addSlot(v.Type, inputPlaces[i], InCaller)
		if sizes, fixed := v.Shape.Sizes(); fixed && v.Ranked {
			f.Slots[slot].Shape, f.Slots[slot].Fixed = sizes, true
		}
		b.origins[v], f.Inputs = slot, append(f.Inputs, slot)
	}
	for _, n := range g.Nodes {
		if err := b.add(n); err != nil {
			return n.Origin.Blame(err)
		}
	}
	for i, v := range g.Outputs {
		slot, err := b.slot(v, outputPlaces[i])
		if err != nil {
			return err
		}
		f.Outputs = append(f.Outputs, slot)
	}
	return nil
}

func (b *builder) add(n *graph.Node) error {
	node, err := b.newNode(n)
	if err != nil {
		return err
	}
	if v := n.Input(0); node.View && v.Const == nil {
		node.Place = b.Slots[b.origins[v]].Place
	}
	for i, v := range n.Inputs {
		var slot int
		switch {
		case v == nil:
			slot = Absent
		case node.Packed[i] != nil:
			slot = b.addConstant(tensor.Tensor{Type: v.Type, Shape: v.Const.Shape, Data: node.Packed[i]}, node.Place)
		case slices.Contains(node.Unread, i):
			slot = b.anySlot(v)
		case slices.Contains(node.ShapeInputs, i):
			slot, err = b.slot(v, Host)
		default:
			slot, err = b.slot(v, node.Place)
		}
		if err != nil {
			return err
		}
		node.Inputs = append(node.Inputs, slot)
	}
	for _, v := range n.Outputs {
		b.origins[v] = b.addOutput(node, v.Type, node.Place)
	}
	b.Nodes = append(b.Nodes, node)
	return nil
}

// controlKernel stands where control flow has none: only running its bodies tells its shapes.
var controlKernel = &kernel.Kernel{Name: "executor", Traits: kernel.Traits{Allocates: true}}

// newNode returns a node that has all but its slots.
func (b *builder) newNode(n *graph.Node) (_ *Node, err error) {
	node := &Node{Op: n.Op, Attrs: n.Attrs, Origin: n.Origin, Control: n.Control, Cost: opaqueTime}
	switch op, place := b.options.Ops[n.Op], b.places.of[n]; {
	case n.Control != nil:
		node.Kernel, node.Class = controlKernel, FromResult
		node.Action = map[graph.Op]Action{graph.OpIf: If, graph.OpLoop: Loop, graph.OpCall: Call}[n.Op]
		for _, body := range n.Control.Bodies {
			node.Bodies = append(node.Bodies, b.planner.function(body))
		}
		return node, nil
	case n.Untyped() && op.Form != ops.Custom:
		node.Kernel = perType(n, b.options)
	case place == unplaced:
		node.Kernel, err = custom(n, b.options.Ops)
		node.Class = FromResult
	default:
		target := b.options.Places[place]
		node.Kernel, err = target.Build(n, b.options.Store)
		node.Place, node.Cost = place, target.Cost(n)
		node.cheap = node.Cost < cheapTime && isFixed(n.Inputs...) && isFixed(n.Outputs...)
		if op != nil && op.Form == ops.Random {
			break
		}
		node.small = isSmall(n, op)
		if place == Host && err == nil {
			node.kind = b.kindOf(n, node.Kernel)
		}
	}
	if err == nil && node.View {
		node.Action, node.cheap = Alias, true
	}
	return node, err
}

// isSmall reports whether a layout could hold the outputs of a node.
func isSmall(n *graph.Node, op *ops.Op) bool {
	return op != nil && op.Form == ops.Measure ||
		isFixed(n.Outputs...) && !slices.ContainsFunc(n.Outputs, func(v *graph.Value) bool { return backend.Bytes(v) > smallValue })
}

// isFixed reports whether the sizes of the values, in bytes, are the same in every run.
func isFixed(values ...*graph.Value) bool {
	return !slices.ContainsFunc(values, func(v *graph.Value) bool {
		if v == nil {
			return false
		}
		_, fixed := v.Shape.Sizes()
		return !fixed || !v.Ranked || v.Type.Encoded()
	})
}

// anySlot returns a slot that has the value's shape, and perhaps no data.
func (b *builder) anySlot(v *graph.Value) int {
	if v.Const == nil {
		return b.origins[v]
	}
	return b.addConstant(tensor.Tensor{Type: v.Type, Shape: v.Const.Shape}, Host)
}

// slot returns the slot that has a value at a place. It stores a constant there, or adds a copy.
func (b *builder) slot(v *graph.Value, place int) (slot int, err error) {
	origin, computed := b.origins[v]
	if v.Const == nil && computed && b.Slots[origin].Place == place {
		return origin, nil
	}
	slot, ok := b.slots[located{v, place}]
	switch {
	case ok:
		return slot, nil
	case v.Const != nil:
		kept, err := b.options.Store.Keep(v.Const, b.options.Places[place].Device())
		if err != nil {
			return 0, err
		}
		slot = b.addConstant(*kept, place)
	default:
		if place != Host { // Devices reach each other through the host.
			if origin, err = b.slot(v, Host); err != nil {
				return 0, err
			}
		}
		slot = b.addCopy(origin, place)
		n := b.Slots[slot].Producer
		n.Cost = b.options.Places[n.Place].Transfer(backend.Bytes(v))
		n.cheap = n.Cost < cheapTime && isFixed(v)
	}
	b.slots[located{v, place}] = slot
	return slot, nil
}

func (f *Function) addSlot(t tensor.Type, place int, home Home) int {
	slot := len(f.Slots)
	f.Slots = append(f.Slots, Slot{Tensor: tensor.Tensor{Type: t}, Place: place, Buffer: slot, Home: home})
	return slot
}

func (f *Function) addConstant(t tensor.Tensor, place int) int {
	slot := f.addSlot(t.Type, place, InStore)
	f.Slots[slot].Tensor, f.Slots[slot].Fixed = t, true
	return slot
}

func (f *Function) addOutput(n *Node, t tensor.Type, place int) int {
	slot := f.addSlot(t, place, n.Timing.home())
	f.Slots[slot].Producer = n
	if n.View {
		f.Slots[slot].Buffer = f.Slots[n.Inputs[0]].Buffer
	}
	n.Outputs = append(n.Outputs, slot)
	return slot
}
