package cpu

import (
	"slices"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// stack is a batch of matrices, which lie in a tensor at these strides.
type stack struct {
	shape   tensor.Shape
	strides []int
}

// stackOf returns a tensor as a product sees it through a transpose.
func stackOf(shape tensor.Shape, perm tensor.Perm) stack {
	return stack{permuted(shape, perm), permuted(shape.Strides(), perm)}
}

// withAxis returns the stack with an axis of size 1, where a vector lacks rows or columns.
func (s stack) withAxis(axis int) stack {
	return stack{slices.Insert(slices.Clone(s.shape), axis, 1), slices.Insert(slices.Clone(s.strides), axis, 0)}
}

func (s stack) factor() factor {
	last := len(s.shape) - 1
	return factor{taps: 1, depth: s.shape[last-1], cols: s.shape[last], depthStep: s.strides[last-1], colStep: s.strides[last]}
}

// rowStrides returns the strides along all but the last axis, broadcast to the given rank.
func (s stack) rowStrides(rank int) []int {
	strides := make([]int, rank-1)
	for axis, size := range s.shape[:len(s.shape)-1] {
		if size != 1 {
			strides[rank-len(s.shape)+axis] = s.strides[axis]
		}
	}
	return strides
}

func buildMatMul(s site) (_ *kernel.Kernel, err error) {
	base := product{tuned: s.tuned, fusion: fusionOf(s.node), groups: 1}
	var packed []byte
	if right := s.node.Inputs[inRight].Const; right != nil && len(right.Shape) == 2 {
		if packed, err = s.packConstant(right, stackOf(right.Shape, base.fusion.right).factor(), 1, 0); err != nil {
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
	a, b, y := stackOf(leftShape, p.fusion.left), stackOf(rightShape, p.fusion.right), stackOf(outShape, nil)
	if p.out != nil {
		y = stackOf(outShape, p.out.Inverse())
	}
	if len(b.shape) == 1 {
		b, y = b.withAxis(1), y.withAxis(len(y.shape))
	}
	if len(a.shape) == 1 {
		a, y = a.withAxis(0), y.withAxis(len(y.shape)-1)
	}

	// Walk over every row of the result. Where the right operand stays the same from one matrix to
	// the next, the walk merges their rows, and they are one product.
	const left, right, out = 0, 1, 2
	rank := len(y.shape)
	rightStrides := b.rowStrides(rank)
	rightStrides[rank-2] = 0
	walk := ops.NewWalk(y.shape[:rank-1], a.rowStrides(rank), rightStrides, y.rowStrides(rank))
	if p.rows = walk.Length(); walk.Step(right) != 0 {
		p.rows = 1
	}
	p.count, p.right, p.outStride = walk.Sizes.Count()/p.rows, b.factor(), walk.Step(out)
	p.rowFloats = p.right.depth
	p.locate = func(index int) (int, int) { return walk.At(right, index*p.rows), walk.At(out, index*p.rows) }
	p.left = func(c *kernel.Context, _ table, index, firstRow, _ int) isa.Left {
		return isa.Dense(isa.Matrix{Data: floats(c.Inputs[inLeft])[walk.At(left, index*p.rows+firstRow):], Stride: walk.Step(left)}, p.right.depth)
	}
	return &p
}
