package plan

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

// copying returns the kernel whose output is its input, moved as given.
func copying(name string, move func(c *kernel.Context, dst, src []byte) error) *kernel.Kernel {
	launch := func(c *kernel.Context) error { return move(c, c.Outputs[0].Data, c.Inputs[0].Data) }
	return &kernel.Kernel{Name: name, Prepare: func(in []*tensor.Tensor) (kernel.Work, error) {
		if in[0].Type.Encoded() { // It is on the host, and only its data tells its size.
			return kernel.Work{Launch: func(c *kernel.Context) error { return c.Copy(0, c.Inputs[0]) }}, nil
		}
		return kernel.Work{Outputs: []tensor.Shape{in[0].Shape}, Types: []tensor.Type{in[0].Type}, Launch: launch}, nil
	}}
}

var (
	upload    = copying("upload", func(c *kernel.Context, dst, src []byte) error { return c.Stream.Upload(dst, src) })
	download  = copying("download", func(c *kernel.Context, dst, src []byte) error { return c.Stream.Download(dst, src) })
	transfer  = copying("copy", func(c *kernel.Context, dst, src []byte) error { return c.Stream.Copy(dst, src) })
	duplicate = copying("plain", func(_ *kernel.Context, dst, src []byte) error { copy(dst, src); return nil })
)

const opCopy graph.Op = "plait.Copy"

var copyOrigin = graph.Origin{NodeDef: &graph.NodeDef{Name: "copy", Op: opCopy}}

// addCopy adds the node that copies a slot to a place. It is not from one device to another.
func (f *Function) addCopy(source, place int) int {
	from := f.Slots[source].Place
	n := &Node{Kernel: duplicate, Action: Copy, Op: opCopy, Origin: copyOrigin, Inputs: []int{source}, Place: max(from, place), Class: FromShapes}
	switch {
	case place != Host && from != Host:
		n.Kernel = transfer
	case place != Host:
		n.Kernel = upload
	case from != Host:
		n.Kernel = download
	}
	if t := f.Slots[source].Type; f.Timing(source) == Late || t == 0 || t.Encoded() {
		n.Timing = Late
	}
	f.Nodes = append(f.Nodes, n)
	return f.addOutput(n, f.Slots[source].Type, place)
}

// deliverOutputs gives each output a buffer of its own, in the caller's memory.
// Where it can, the node that computes the output writes there. Otherwise a copy is added.
func (f *Function) deliverOutputs() {
	for i, slot := range f.Outputs {
		if !f.deliverable(slot) {
			slot = f.addCopy(slot, f.Slots[slot].Place)
			f.Outputs[i] = slot
		}
		buffer := &f.Slots[f.Slots[slot].Buffer]
		buffer.Home, buffer.Output = InOutput, i
	}
}

// deliverable reports whether a slot's buffer is computed in the run, is not yet an output, and
// is allocated no sooner than the slot's shape is known.
func (f *Function) deliverable(slot int) bool {
	buffer := f.Slots[slot].Buffer
	if f.Timing(slot) == Late {
		return f.Slots[buffer].Home == InPool && buffer == slot
	}
	return f.Slots[buffer].Home == InArena
}
