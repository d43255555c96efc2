package lower

import (
	"slices"

	"github.com/plait-runtime/plait/core/tensor"
)

// Stack is a batch of matrices, which lie in a tensor at these strides.
type Stack struct {
	Shape   tensor.Shape
	Strides []int
}

// StackOf returns a tensor as it is seen through a transpose, which may be nil for none.
func StackOf(shape tensor.Shape, perm tensor.Perm) Stack {
	return Stack{permuted(shape, perm), permuted(shape.Strides(), perm)}
}

// Stacks returns the operands and the result of a fused MatMul as its product sees them. A vector
// has become a matrix, of one row on the left and of one column on the right.
func (f Fusion) Stacks(left, right, out tensor.Shape) (a, b, y Stack) {
	a, b, y = StackOf(left, f.Left), StackOf(right, f.Right), StackOf(out, nil)
	if f.Out != nil {
		y = StackOf(out, f.Out.Inverse())
	}
	if len(b.Shape) == 1 {
		b, y = b.withAxis(1), y.withAxis(len(y.Shape))
	}
	if len(a.Shape) == 1 {
		a, y = a.withAxis(0), y.withAxis(len(y.Shape)-1)
	}
	return a, b, y
}

func (s Stack) withAxis(axis int) Stack {
	return Stack{slices.Insert(slices.Clone(s.Shape), axis, 1), slices.Insert(slices.Clone(s.Strides), axis, 0)}
}

// RowStrides returns the strides along all but the last axis, broadcast to the given rank.
func (s Stack) RowStrides(rank int) []int {
	strides := make([]int, rank-1)
	for axis, size := range s.Shape[:len(s.Shape)-1] {
		if size != 1 {
			strides[rank-len(s.Shape)+axis] = s.Strides[axis]
		}
	}
	return strides
}
