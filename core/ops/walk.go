package ops

import (
	"slices"

	"github.com/plait-runtime/plait/core/tensor"
)

// Walk steps through the elements of a shape in row-major order, a row at a time, and follows
// several strided operands alongside. Broadcasting, reduction and strided copying are all walks.
//
// It merges the axes along which every operand is evenly spaced, so rows are as long as can be.
type Walk struct {
	// Sizes holds the merged axes, of which there is at least one. The last is a row.
	Sizes tensor.Shape
	// Strides holds, for each operand, the elements between neighbours along each merged axis.
	Strides [][]int
}

// NewWalk returns the walk over a shape, given each operand's stride along each of its axes.
func NewWalk(shape tensor.Shape, strides ...[]int) *Walk {
	room := max(len(shape), 1)
	lists := make([]int, (len(strides)+1)*room)
	w := &Walk{Sizes: append(lists[:0:room], 1), Strides: make([][]int, len(strides))}
	for operand := range strides {
		w.Strides[operand] = lists[(operand+1)*room:][:1:room]
	}
	for axis, size := range shape {
		if size == 1 {
			continue
		}
		last, merges := len(w.Sizes)-1, true
		for operand := range strides {
			merges = merges && (w.Sizes[last] == 1 || w.Strides[operand][last] == size*strides[operand][axis])
		}
		if merges {
			w.Sizes[last] *= size
		} else {
			w.Sizes, last = append(w.Sizes, size), last+1
		}
		for operand := range strides {
			w.Strides[operand] = append(w.Strides[operand][:last], strides[operand][axis])
		}
	}
	return w
}

// Broadcasting returns the walk over a shape for operands that broadcast to it.
func Broadcasting(shape tensor.Shape, operands ...tensor.Shape) *Walk {
	strides := make([][]int, len(operands))
	for i, operand := range operands {
		strides[i] = BroadcastStrides(shape, operand)
	}
	return NewWalk(shape, strides...)
}

// BroadcastStrides returns an operand's stride along each axis of the shape that it broadcasts to.
func BroadcastStrides(shape, operand tensor.Shape) []int {
	strides := slices.Concat(make([]int, len(shape)-len(operand)), operand.Strides())
	for axis, size := range operand {
		if size == 1 {
			strides[len(shape)-len(operand)+axis] = 0
		}
	}
	return strides
}

// Rows returns the number of rows.
func (w *Walk) Rows() int { return w.Sizes[:len(w.Sizes)-1].Count() }

// Length returns the number of elements in a row.
func (w *Walk) Length() int { return w.Sizes[len(w.Sizes)-1] }

// Step returns an operand's stride within a row.
func (w *Walk) Step(operand int) int { return w.Strides[operand][len(w.Sizes)-1] }

// Offset returns where a row starts in an operand.
func (w *Walk) Offset(operand, row int) int {
	offset, strides := 0, w.Strides[operand]
	for axis := len(w.Sizes) - 2; axis > 0; axis-- {
		offset += row % w.Sizes[axis] * strides[axis]
		row /= w.Sizes[axis]
	}
	return offset + row*strides[0]
}

// At returns where the i-th element of the walk lies in an operand.
func (w *Walk) At(operand, i int) int {
	return w.Offset(operand, i/w.Length()) + i%w.Length()*w.Step(operand)
}
