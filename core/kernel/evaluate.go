package kernel

import (
	"github.com/plait-runtime/plait/core/tensor"
)

// Evaluate prepares and launches a kernel on the caller, outside any run, as folding does.
// The outputs have the given types, and memory from alloc, unless the kernel is a view.
func (k *Kernel) Evaluate(
	inputs []*tensor.Tensor, types []tensor.Type, alloc func(size int) ([]byte, error),
) ([]*tensor.Tensor, error) {
	work, err := k.Prepare(inputs)
	if err != nil {
		return nil, err
	}
	if k.View {
		return []*tensor.Tensor{inputs[0].Reshaped(work.Outputs[0])}, nil
	}
	c := &Context{Inputs: inputs}
	for i, shape := range work.Outputs {
		data, err := alloc(shape.Count() * types[i].Size())
		if err != nil {
			return nil, err
		}
		c.Outputs = append(c.Outputs, &tensor.Tensor{Type: types[i], Shape: shape, Data: data})
	}
	scratch, err := alloc(ScratchSize(&work, nil))
	if err != nil {
		return nil, err
	}
	return c.Outputs, c.Launch(&work, nil, scratch)
}
