package kernel

import (
	"context"

	"github.com/plait-runtime/plait/core/tensor"
)

// Alone is the Run of a launch that has no workers, and that nothing stops.
var Alone = &Run{Context: context.Background()}

// Evaluate prepares and launches a kernel on the caller, outside any run, as folding does.
// The outputs have the given types, and memory from alloc, unless the kernel is a view.
func (k *Kernel) Evaluate(
	inputs []*tensor.Tensor, types []tensor.Type, alloc func(size int) ([]byte, error),
) ([]*tensor.Tensor, error) {
	return k.EvaluateIn(Alone, inputs, types, alloc)
}

// EvaluateIn is Evaluate for a run that may be stopped, and has no Pool.
func (k *Kernel) EvaluateIn(
	run *Run, inputs []*tensor.Tensor, types []tensor.Type, alloc func(size int) ([]byte, error),
) ([]*tensor.Tensor, error) {
	work, err := k.Prepare(inputs)
	if err != nil {
		return nil, err
	}
	if k.View {
		return []*tensor.Tensor{inputs[0].Reshaped(work.Outputs[0])}, nil
	}
	c := &Context{Inputs: inputs, Run: run, Work: &work}
	c.Allocator = func(_ int, _ tensor.Type, _ tensor.Shape, size int) ([]byte, error) { return alloc(size) }
	for range types {
		c.Outputs = append(c.Outputs, &tensor.Tensor{})
	}
	for i, shape := range work.Outputs {
		if _, err := c.Allocate(i, types[i], shape); err != nil {
			return nil, err
		}
	}
	if c.Memory, err = alloc(ScratchSize(&work, 1)); err != nil {
		return nil, err
	}
	if work.Launch == nil {
		return c.Outputs, nil
	}
	return c.Outputs, work.Launch(c)
}
