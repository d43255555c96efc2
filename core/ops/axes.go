package ops

import (
	"fmt"

	"github.com/plait-runtime/plait/core/tensor"
)

// Axis returns the position of an axis that may count from the end.
func Axis(axis, rank int) (int, error) {
	if axis < -rank || axis >= rank {
		return 0, fmt.Errorf("axis %d is out of range for rank %d", axis, rank)
	}
	return position(axis, rank), nil
}

// position is Axis for an axis, or an index, that is known to be in range.
func position(axis, rank int) int {
	if axis < 0 {
		return axis + rank
	}
	return axis
}

// AxisSet marks the listed axes among all.
func AxisSet(axes []int, rank int) ([]bool, error) {
	set := make([]bool, rank)
	for _, axis := range axes {
		i, err := Axis(axis, rank)
		if err != nil {
			return nil, err
		}
		if set[i] {
			return nil, fmt.Errorf("axes %s name axis %d twice", tensor.List(axes), i)
		}
		set[i] = true
	}
	return set, nil
}

// Around splits a shape at an axis: the elements before it, along it, and after it.
func Around(shape tensor.Shape, axis int) (outer, along, inner int) {
	axis = position(axis, len(shape))
	return shape[:axis].Count(), shape[axis], shape[axis+1:].Count()
}

// ints returns the elements of a small integer tensor, or nil for an absent one.
func ints(t *tensor.Tensor) []int {
	if t == nil {
		return nil
	}
	elements := make([]int, t.Shape.Count())
	for i, n := range tensor.Widen[int64](t) {
		elements[i] = int(n)
	}
	return elements
}
