package graph

import (
	"slices"

	"github.com/plait-runtime/plait/core/tensor"
)

// Shape is a shape whose sizes may be symbolic.
type Shape []Dim

// ShapeOf returns a shape of numbers.
func ShapeOf(sizes tensor.Shape) Shape {
	shape := make(Shape, len(sizes))
	for axis, size := range sizes {
		shape[axis] = Fixed(size)
	}
	return shape
}

// UnknownShape returns a shape of which only the rank is known.
func UnknownShape(rank int) Shape {
	shape := make(Shape, rank)
	for axis := range shape {
		shape[axis] = UnknownSize()
	}
	return shape
}

// Sizes returns the numbers, if all sizes are numbers.
func (s Shape) Sizes() (tensor.Shape, bool) {
	sizes := make(tensor.Shape, len(s))
	for axis, dim := range s {
		size, known := dim.Value()
		if !known {
			return nil, false
		}
		sizes[axis] = size
	}
	return sizes, true
}

// Count returns the number of elements.
func (s Shape) Count() Dim {
	count := Fixed(1)
	for _, dim := range s {
		count = count.Mul(dim)
	}
	return count
}

// Equal reports whether the shapes are sure to be the same.
func (s Shape) Equal(t Shape) bool { return slices.EqualFunc(s, t, Dim.Equal) }

// Differs reports whether the shapes are sure not to be the same.
func (s Shape) Differs(t Shape) bool {
	return !slices.EqualFunc(s, t, func(a, b Dim) bool { return !a.Differs(b) })
}

// Within reports whether s is sure to broadcast to t, and to leave that as it is.
func (s Shape) Within(t Shape) bool {
	return len(s) <= len(t) && slices.EqualFunc(s, t[len(t)-len(s):], func(a, b Dim) bool { return a.Is(1) || a.Equal(b) })
}

func (s Shape) String() string { return tensor.List(s) }

// MaxElems is the most elements that a Fact follows symbolically: the pads of the highest rank.
const MaxElems = 2 * tensor.MaxRank

// Fact is what is known of a value before it is computed.
type Fact struct {
	Type   tensor.Type
	Ranked bool // whether Shape is known
	Shape  Shape
	Const  *tensor.Tensor // the value, if it is known
	Elems  []Dim          // the elements of a small tensor that is computed from sizes
}

// FactOf returns all that there is to know of a tensor.
func FactOf(t *tensor.Tensor) Fact {
	return Fact{Type: t.Type, Ranked: true, Shape: ShapeOf(t.Shape), Const: t}
}

// SameShape reports whether two values are sure to have the same shape.
func (f *Fact) SameShape(g *Fact) bool { return f.Ranked && g.Ranked && f.Shape.Equal(g.Shape) }

// Dims returns the elements of an integer tensor as far as they are known, and false if not even
// their number is. The caller must not change them.
func (f *Fact) Dims() ([]Dim, bool) {
	if f.Elems != nil {
		return f.Elems, true
	}
	if f.Type != 0 && f.Type.Bits() == 0 {
		return nil, false
	}
	if f.Const != nil {
		dims := make([]Dim, f.Const.Shape.Count())
		for i, n := range tensor.Widen[int64](f.Const) {
			dims[i] = Fixed(n)
		}
		return dims, true
	}
	count, known := f.Shape.Count().Value()
	if !f.Ranked || !known || count > MaxElems {
		return nil, false
	}
	dims := make([]Dim, count)
	for i := range dims {
		dims[i] = UnknownInt()
	}
	return dims, true
}

// Ints returns the elements of an integer tensor, if all are known.
func (f *Fact) Ints() ([]int, bool) {
	dims, ok := f.Dims()
	if !ok {
		return nil, false
	}
	return Shape(dims).Sizes()
}

// Scalar returns the only element of a numeric constant, if it has just one.
func (f *Fact) Scalar() (float64, bool) {
	if f.Const == nil || f.Const.Shape.Count() != 1 || f.Const.Type.Bits() == 0 {
		return 0, false
	}
	return tensor.Widen[float64](f.Const)[0], true
}
