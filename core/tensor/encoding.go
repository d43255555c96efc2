package tensor

import (
	"errors"
	"iter"
	"slices"
)

const wordSize = 8

// Encoding is a value of an Encoded type that is yet to be written, so that its maker need not know
// where it is to lie. The data has no pointers, and so may be copied, stored or mapped.
type Encoding struct {
	Type  Type
	Shape Shape
	Size  int
	// Write fills memory of that size.
	Write func(dst []byte)
}

// Tensor writes the value on the Go heap, which suits only a small one.
func (e Encoding) Tensor() *Tensor {
	t := &Tensor{Type: e.Type, Shape: e.Shape, Data: make([]byte, e.Size)}
	e.Write(t.Data)
	return t
}

// EncodeStrings describes a tensor of strings, of which there must be as many as the shape calls for.
func EncodeStrings(shape Shape, elements []string) Encoding {
	return EncodeTexts(shape, Indexed(len(elements), func(i int) string { return elements[i] }))
}

// EncodeTexts is EncodeStrings for elements that need not all be held at once. It goes through them twice.
// The data is an int64 for each, which says where in the rest it ends, and then all their bytes.
func EncodeTexts[S string | []byte](shape Shape, elements iter.Seq[S]) Encoding {
	size := 0
	for s := range elements {
		size = min(size+wordSize+len(s), maxBytes) // No allocation of that size succeeds.
	}
	return Encoding{String, shape, size, func(dst []byte) {
		ends, text, end := As[int64](dst), dst[shape.Count()*wordSize:], 0
		for s := range elements {
			end += copy(text[end:], s)
			ends[0], ends = int64(end), ends[1:]
		}
	}}
}

// Text returns the i-th element of a tensor of strings, without a copy.
func Text(t *Tensor, i int) []byte {
	ends, start := As[int64](t.Data), int64(0)
	if i > 0 {
		start = ends[i-1]
	}
	return t.Data[t.Shape.Count()*wordSize:][start:ends[i]:ends[i]]
}

// Strings returns a copy of the elements of a tensor of strings.
func Strings(t *Tensor) []string {
	elements := make([]string, t.Shape.Count())
	text, start := string(t.Data[len(elements)*wordSize:]), int64(0)
	for i, end := range As[int64](t.Data)[:len(elements)] {
		elements[i], start = text[start:end], end
	}
	return elements
}

func checkStrings(t *Tensor) error {
	count := t.Shape.Count()
	if count <= len(t.Data)/wordSize {
		ends := append([]int64{0}, As[int64](t.Data)[:count]...)
		if slices.IsSorted(ends) && ends[count] == int64(len(t.Data)-count*wordSize) {
			return nil
		}
	}
	return errors.New("its strings do not match its shape")
}
