package ops

import (
	"sync"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

// chunk is how many elements a plain kernel widens at a time.
const chunk = 256

// workspace holds a chunk of the output and of each input.
type workspace[W tensor.Wide] struct {
	elements []W
	in       [][]W
}

// workspaces holds those that are idle, by their wide type.
var workspaces [tensor.Uint64 + 1]sync.Pool

// mapChunks is the loop of every plain elementwise kernel. It broadcasts the inputs, widens them
// chunk by chunk, and stores the chunks that f computes.
//
// A chunk is loaded before it is stored, so the output may overwrite an input of its shape.
func mapChunks[W tensor.Wide](output *tensor.Tensor, inputs []*tensor.Tensor, f func(out []W, in [][]W) error) error {
	pool := &workspaces[tensor.TypeOf[W]()]
	w, _ := pool.Get().(*workspace[W])
	if w == nil || len(w.in) < len(inputs) {
		w = &workspace[W]{make([]W, (1+len(inputs))*chunk), make([][]W, len(inputs))}
	}
	defer pool.Put(w)

	in, walk := w.in[:len(inputs)], walkOver(output, inputs)
	rows, length := 1, output.Shape.Count()
	if walk != nil {
		rows, length = walk.Rows(), walk.Length()
	}
	for row := range rows {
		for start := 0; start < length; start += chunk {
			out := w.elements[:min(chunk, length-start)]
			for i, input := range inputs {
				offset, step := 0, flatStep(input)
				if walk != nil {
					offset, step = walk.Offset(i, row), walk.Step(i)
				}
				in[i] = w.elements[(1+i)*chunk:][:len(out)]
				tensor.Load(in[i], input, offset+start*step, step)
			}
			if err := f(out, in); err != nil {
				return err
			}
			tensor.Store(output, row*length+start, out)
		}
	}
	return nil
}

// mapEach returns the kernel that applies f to each element of the only input.
func mapEach[W tensor.Wide](f func(x W) W) Run {
	return func(c *kernel.Context) error {
		return mapChunks(c.Outputs[0], c.Inputs, func(out []W, in [][]W) error {
			for i, x := range in[0] {
				out[i] = f(x)
			}
			return nil
		})
	}
}

// foldEach returns the kernel that combines the inputs with f, from left to right.
func foldEach[W tensor.Wide](f func(a, b W) W) Run {
	return func(c *kernel.Context) error {
		if len(c.Inputs) > 2 {
			if c.Spend(c.Outputs[0].Shape.Count(), len(c.Inputs)); c.Stopped() {
				return nil
			}
		}
		return mapChunks(c.Outputs[0], c.Inputs, func(out []W, in [][]W) error {
			copy(out, in[0])
			for _, operand := range in[1:] {
				for i, b := range operand {
					out[i] = f(out[i], b)
				}
			}
			return nil
		})
	}
}
