package engine

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
)

// zeros makes the first value of an input. A free size is that of its name among the other inputs,
// as a batch is, or else 0, as the length of a cache is. Strings and containers are empty.
func (s *Session) zeros(b *buffer, port *graph.Port, inputs []*tensor.Tensor) error {
	if port.Type.IsContainer() {
		b.Tensor = *emptyContainer(port.Type)
		return nil
	}
	if !port.Ranked {
		return Errorf(InvalidArgument, "input %q has no declared shape, so the first run must be given it", port.Name)
	}
	named := map[string]int{}
	for position, t := range inputs {
		for axis, declared := range ownAxes(&s.ports.inputs[position]) {
			if t != nil && declared.Name != "" {
				named[declared.Name] = t.Shape[axis]
			}
		}
	}
	shape := make(tensor.Shape, len(port.Axes))
	for axis, declared := range port.Axes {
		if shape[axis] = declared.Size; declared.Size == graph.Free {
			shape[axis] = named[declared.Name]
		}
	}
	element := port.Type
	if element == tensor.String {
		element = tensor.Int64 // Empty strings are only their ends, which are all 0.
	}
	size, err := shape.Bytes(element)
	if err != nil {
		return err
	}
	return s.reserve(b, tensor.Tensor{Type: port.Type, Shape: shape}, size, plan.Host)
}

func emptyContainer(t tensor.Type) *tensor.Tensor {
	var items []*tensor.Tensor
	if t.IsMap() {
		items = []*tensor.Tensor{{Type: t.Key(), Shape: tensor.Shape{0}}, {Type: t.Item(), Shape: tensor.Shape{0}}}
	}
	return tensor.EncodeItems(t, items...).Tensor()
}
