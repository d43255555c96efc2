package tensor

import (
	"errors"
	"fmt"
	"strings"
)

// MaxRank is the most axes that a tensor may have.
const MaxRank = 64

// maxBytes exceeds any address space, and leaves room to add and scale sizes without overflow.
const maxBytes = 1 << 48

// ErrTooLarge marks a shape whose elements no machine could hold.
var ErrTooLarge = errors.New("too large")

// Shape is the size of each axis, outermost first. A scalar has none.
type Shape []int

// Count returns the number of elements. It cannot overflow once Bytes has accepted the shape.
func (s Shape) Count() int {
	count := 1
	for _, size := range s {
		count *= size
	}
	return count
}

// Strides returns how many elements apart the neighbours along each axis are.
func (s Shape) Strides() []int {
	strides := make([]int, len(s))
	for axis, stride := len(s)-1, 1; axis >= 0; axis-- {
		strides[axis] = stride
		stride *= s[axis]
	}
	return strides
}

// Bytes returns the size of a tensor of this shape, or why there can be no such tensor.
// It is 0 for a type that is Encoded. Every shape that comes from a file, a caller or a
// shape rule passes through here.
func (s Shape) Bytes(t Type) (int, error) {
	if len(s) > MaxRank {
		return 0, fmt.Errorf("shape has %d axes, and the limit is %d", len(s), MaxRank)
	}
	// Empty axes count as 1, so that the strides of an empty tensor cannot overflow either.
	bound := max(t.Size(), 1)
	for _, size := range s {
		if size < 0 {
			return 0, fmt.Errorf("shape %v has a negative size", s)
		}
		if size > maxBytes/bound {
			return 0, fmt.Errorf("a %v tensor of shape %v is %w", t, s, ErrTooLarge)
		}
		bound *= max(size, 1)
	}
	return t.bytes(s.Count()), nil
}

func (t Type) bytes(elements int) int { return (elements*t.Bits() + 7) / 8 }

func (s Shape) String() string { return List(s) }

// List formats sizes, axes or the like as messages show them: [1, 2, 3].
func List[T any](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return "[" + strings.Join(texts, ", ") + "]"
}
