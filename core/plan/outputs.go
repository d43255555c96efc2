package plan

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

// deliverOutputs gives each output a buffer of its own, in the caller's memory.
// Where it can, the node that computes the output writes there. Otherwise a copy is added.
func (p *Plan) deliverOutputs() {
	for i, slot := range p.Outputs {
		if !p.deliverable(slot) {
			p.Outputs[i] = p.addCopy(slot)
		}
		buffer := &p.Slots[p.Slots[p.Outputs[i]].Buffer]
		buffer.Home, buffer.Output = InOutput, i
	}
}

// deliverable reports whether a slot's buffer is computed in the run, is not yet an output, and
// is allocated no sooner than the slot's shape is known.
func (p *Plan) deliverable(slot int) bool {
	buffer := p.Slots[slot].Buffer
	if p.Timing(slot) == Late {
		return p.Slots[buffer].Home == InPool && buffer == slot
	}
	return p.Slots[buffer].Home == InArena
}

func (p *Plan) addCopy(source int) int {
	n := &Node{Kernel: copyKernel, Inputs: []int{source}, Origin: copyOrigin}
	if p.Timing(source) == Late {
		n.Timing = Late
	}
	p.Nodes = append(p.Nodes, n)
	return p.addOutput(n, p.Slots[source].Type)
}

var copyOrigin = graph.Origin{NodeDef: &graph.NodeDef{Name: "output", Op: "Identity"}}

var copyKernel = &kernel.Kernel{
	Prepare: func(in []*tensor.Tensor) (kernel.Work, error) {
		return kernel.Work{Outputs: []tensor.Shape{in[0].Shape}, Launch: func(c *kernel.Context) error {
			copy(c.Outputs[0].Data, c.Inputs[0].Data)
			return nil
		}}, nil
	},
}
