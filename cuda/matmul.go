package cuda

import (
	"slices"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/lower"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register("MatMul", family{supports: lower.IsFloat32})
	register("Gemm", family{supports: lower.IsFloat32})
	register(opMatMul, family{build: buildMatMul})
}

func buildMatMul(s site) (*kernel.Kernel, error) {
	f := lower.FusionOf(s.node.Attrs)
	right := func(shape tensor.Shape) factor { return matrices(lower.StackOf(shape, f.Right)) }
	return s.productKernel(right, func(p product, in []*tensor.Tensor, out tensor.Shape) kernel.Work {
		return p.ofStacks(f.Stacks(in[lower.Left].Shape, in[lower.Right].Shape, out)).launches().work(epilogueOf(f, p.right.cols()))
	})
}

// matrices returns a stack as a right operand. A vector is one column.
func matrices(s lower.Stack) factor {
	f := factor{groups: single, taps: single, repeats: single, filters: single}
	if len(s.Shape) == 1 {
		f.channels = extent{s.Shape[0], 1}
		return f
	}
	depth := len(s.Shape) - 2
	f.stack = lower.Stack{Shape: s.Shape[:depth], Strides: s.Strides[:depth]}
	f.channels, f.filters = extent{s.Shape[depth], s.Strides[depth]}, extent{s.Shape[depth+1], s.Strides[depth+1]}
	return f
}

// ofStacks returns the products of a MatMul. It walks over every row of the result. Where the right
// operand stays the same from one matrix to the next, the walk merges their rows, and they are one product.
func (p product) ofStacks(a, b, y lower.Stack) product {
	if !p.right.thin() { // Packed matrices lie in order, and are counted whole.
		b = lower.StackOf(slices.Concat(p.right.stack.Shape, tensor.Shape{1, 1}), nil)
	}
	rank := len(y.Shape)
	rightStrides := b.RowStrides(rank)
	rightStrides[rank-2] = 0
	walk := ops.NewWalk(y.Shape[:rank-1], a.RowStrides(rank), rightStrides, y.RowStrides(rank))
	axes, rows := len(walk.Sizes)-1, walk.Length()
	if walk.Step(walkRight) != 0 {
		axes, rows = axes+1, 1
	}
	p.batch, p.count, p.outStep = batchOf(walk, axes), walk.Sizes[:axes].Count(), walk.Step(walkOut)
	return p.ofRows(rows, walk.Step(walkLeft))
}
