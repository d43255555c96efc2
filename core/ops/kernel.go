package ops

import (
	"errors"
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

// Tiling prepares a kernel for shapes that its operator's rule has accepted, and whose outputs are
// not all empty. It leaves the Outputs of its work unset. A kernel that Allocates gets no out.
type Tiling func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work

// Kernel returns the operator's plain kernel.
func (o *Operator) Kernel() *kernel.Kernel {
	if o.numbered != nil {
		traits := o.op.Traits()
		traits.Allocates = true
		return &kernel.Kernel{Traits: traits, Name: "plain", Prepare: o.prepareNumbered}
	}
	if o.Tile != nil {
		return o.KernelWith("plain", o.Tile)
	}
	return o.KernelWith("plain", func([]*tensor.Tensor, []tensor.Shape) kernel.Work { return kernel.Work{Launch: o.Run} })
}

// KernelWith returns a kernel that has the operator's shape rule and traits, and its own way to
// compute. So no tuned kernel checks a shape itself, and none meets one that is unchecked.
func (o *Operator) KernelWith(name string, tile Tiling) *kernel.Kernel {
	traits := o.op.Traits()
	traits.Allocates = traits.Allocates || !traits.View && slices.ContainsFunc(o.Types, tensor.Type.Encoded)
	return &kernel.Kernel{
		Traits: traits, Name: name,
		Prepare: func(in []*tensor.Tensor) (kernel.Work, error) {
			shapes, err := o.shapes(o.facts(in))
			if traits.Allocates && (err == nil || errors.Is(err, ErrUnranked)) {
				return tile(in, nil), nil
			}
			if err != nil {
				return kernel.Work{}, err
			}
			out := o.sizes(shapes)
			var work kernel.Work
			for _, shape := range out {
				if shape.Count() > 0 {
					work = tile(in, out)
					break
				}
			}
			if _, err := (tensor.Shape{work.Scratch | work.WorkerScratch}).Bytes(tensor.Uint8); err != nil {
				return kernel.Work{}, fmt.Errorf("its scratch memory is %w", tensor.ErrTooLarge)
			}
			work.Outputs = out
			return work, nil
		},
	}
}

// Traits returns the traits of the operator's kernels, whatever their attributes. With Encoded
// values, one may also allocate.
func (op *Op) Traits() kernel.Traits {
	traits := kernel.Traits{View: op.Form == View, Allocates: op.Form == Counted || op.Form == Custom}
	for i, input := range op.Inputs {
		if input.Shapes {
			traits.ShapeInputs = append(traits.ShapeInputs, i)
		}
		switch op.Form {
		case Measure:
			traits.Unread = append(traits.Unread, i)
		case Elementwise:
			traits.InPlace = append(traits.InPlace, i)
		}
	}
	return traits
}

// facts returns what the shape rule may know of real inputs.
func (o *Operator) facts(inputs []*tensor.Tensor) []*graph.Fact {
	facts, in := make([]graph.Fact, len(inputs)), make([]*graph.Fact, len(inputs))
	for i, t := range inputs {
		if t == nil {
			continue
		}
		facts[i], in[i] = graph.FactOf(t), &facts[i]
		if !o.op.input(i).Shapes {
			facts[i].Const = nil
		}
	}
	return in
}

// sizes returns the numbers of what the shape rule made of real inputs.
func (o *Operator) sizes(shapes []graph.Shape) []tensor.Shape {
	sizes := make([]tensor.Shape, len(shapes))
	for i, shape := range shapes {
		var known bool
		if sizes[i], known = shape.Sizes(); !known {
			panic("the shape rule of " + o.op.Name + " left a size unknown")
		}
	}
	return sizes
}
