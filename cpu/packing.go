package cpu

import (
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/weights"
)

// packing is how a kernel wants one of its inputs: packed at load if that is a constant, and else by
// each launch.
type packing struct {
	input    int
	count    func(shape tensor.Shape) int // of the packed elements
	pack     func(dst []float32, src *tensor.Tensor)
	constant bool
}

// packInto packs the input for the kernel, if it is a constant. The recipe names all that the result
// depends on, beside that constant.
func (s site) packInto(k *kernel.Kernel, p *packing, recipe string) (err error) {
	source := s.node.Inputs[p.input].Const
	if p.constant = source != nil && source.Shape.Count() > 0; !p.constant {
		return nil
	}
	if k.Packed == nil {
		k.Packed = map[int][]byte{}
	}
	k.Packed[p.input], err = s.store.Prepare(source, weights.Recipe{Name: recipe, Version: 1}, p.count(source.Shape)*floatSize, func(dst []byte) {
		p.pack(tensor.As[float32](dst), source)
	})
	return err
}

// packedInput is where launches find a packed input.
type packedInput struct {
	*packing
	spare array[float32]
}

func (p *packing) within(s *scratch, in []*tensor.Tensor) packedInput {
	if p.constant {
		return packedInput{packing: p}
	}
	return packedInput{p, reserve[float32](s, p.count(in[p.input].Shape))}
}

// before returns a launch that has the input packed first.
func (p packedInput) before(launch launcher) launcher {
	if p.constant || p.spare.count == 0 {
		return launch
	}
	return func(c *kernel.Context) error {
		p.pack(p.in(c), c.Inputs[p.input])
		return launch(c)
	}
}

func (p packedInput) in(c *kernel.Context) []float32 {
	if p.constant {
		return floats(c.Inputs[p.input])
	}
	return p.spare.in(c.Scratch())
}
