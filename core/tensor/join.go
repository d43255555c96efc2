package tensor

import "iter"

// Join describes a value that has all that its parts hold, in their order: a tensor of strings of the
// given shape, or a sequence. It goes through the parts more than once.
func Join(t Type, shape Shape, parts iter.Seq[*Tensor]) Encoding {
	if t == String {
		return EncodeTexts(shape, flatten(parts, func(part *Tensor) int { return part.Shape.Count() }, Text))
	}
	return EncodeEach(t, flatten(parts, ItemCount, Item))
}

func flatten[E any](parts iter.Seq[*Tensor], count func(*Tensor) int, at func(*Tensor, int) E) iter.Seq[E] {
	return func(yield func(E) bool) {
		for part := range parts {
			for i := range count(part) {
				if !yield(at(part, i)) {
					return
				}
			}
		}
	}
}

// Indexed yields what a function gives for each number below n.
func Indexed[E any](n int, at func(i int) E) iter.Seq[E] {
	return func(yield func(E) bool) {
		for i := range n {
			if !yield(at(i)) {
				return
			}
		}
	}
}
