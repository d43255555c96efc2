package cpu

import (
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/lower"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// factorOf returns one matrix of a stack as the right operand of a product.
func factorOf(s lower.Stack) factor {
	last := len(s.Shape) - 1
	return factor{taps: 1, depth: s.Shape[last-1], cols: s.Shape[last], depthStep: s.Strides[last-1], colStep: s.Strides[last]}
}

func buildMatMul(s site) (_ *kernel.Kernel, err error) {
	base := product{tuned: s.tuned, fusion: fusionOf(s.node), groups: 1}
	var packed []byte
	if right := s.node.Inputs[inRight].Const; right != nil && len(right.Shape) == 2 {
		if packed, err = s.packConstant(right, factorOf(lower.StackOf(right.Shape, base.Right)), 1, 0); err != nil {
			return nil, err
		}
	}
	base.packed = packed != nil
	return s.productKernel(packed, func(in []*tensor.Tensor, out tensor.Shape) kernel.Work {
		return base.ofStacks(in[inLeft].Shape, in[inRight].Shape, out).work()
	}), nil
}

// ofStacks returns the products of a MatMul.
func (p product) ofStacks(leftShape, rightShape, outShape tensor.Shape) *product {
	a, b, y := p.Stacks(leftShape, rightShape, outShape)

	// Walk over every row of the result. Where the right operand stays the same from one matrix to
	// the next, the walk merges their rows, and they are one product.
	const left, right, out = 0, 1, 2
	rank := len(y.Shape)
	rightStrides := b.RowStrides(rank)
	rightStrides[rank-2] = 0
	walk := ops.NewWalk(y.Shape[:rank-1], a.RowStrides(rank), rightStrides, y.RowStrides(rank))
	if p.rows = walk.Length(); walk.Step(right) != 0 {
		p.rows = 1
	}
	p.count, p.right, p.outStride = walk.Sizes.Count()/p.rows, factorOf(b), walk.Step(out)
	p.rowFloats = p.right.depth
	p.locate = func(index int) (int, int) { return walk.At(right, index*p.rows), walk.At(out, index*p.rows) }
	p.left = func(c *kernel.Context, _ table, index, firstRow, _ int) isa.Left {
		return isa.Dense(isa.Matrix{Data: floats(c.Inputs[inLeft])[walk.At(left, index*p.rows+firstRow):], Stride: walk.Step(left)}, p.right.depth)
	}
	return &p
}
