// Package tensor holds element types, shapes, dense row-major tensors, and containers of them.
//
// It is implementation, not public API.
package tensor

import (
	"fmt"
	"slices"
	"unsafe"
)

// Tensor is a dense row-major array. It does not own Data, which may lie in a mapped file, an
// arena or a caller's buffer, and need not be aligned.
type Tensor struct {
	Type  Type
	Shape Shape
	Data  []byte
}

// Of returns a tensor that shares the given elements.
func Of[T Element](shape Shape, elements []T) *Tensor {
	t := TypeOf[T]()
	data := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(elements))), len(elements)*t.Size())
	return &Tensor{Type: t, Shape: shape, Data: data}
}

// Scalar returns a tensor of no axes.
func Scalar[T Element](element T) *Tensor { return Of(Shape{}, []T{element}) }

// Vector returns a tensor of one axis.
func Vector[T Element](elements ...T) *Tensor { return Of(Shape{len(elements)}, elements) }

// Elements returns the tensor's data as elements, without a copy.
func Elements[T Element](t *Tensor) []T { return As[T](t.Data) }

// As returns memory as elements, without a copy.
func As[T Element](data []byte) []T {
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(element)))
}

// Check reports whether the shape is possible and the data has exactly its size.
// Only EncodeItems makes the data of a container, so that is taken on trust.
func (t *Tensor) Check() error {
	size, err := t.Shape.Bytes(t.Type)
	if err != nil {
		return err
	}
	if t.Type == String {
		return checkStrings(t)
	}
	if len(t.Data) != size && !t.Type.IsContainer() {
		return fmt.Errorf("%v %v takes %d bytes, but there are %d", t.Type, t.Shape, size, len(t.Data))
	}
	return nil
}

// Reshaped returns the same data under another shape of the same count.
func (t *Tensor) Reshaped(shape Shape) *Tensor {
	return &Tensor{Type: t.Type, Shape: shape, Data: t.Data}
}

// Clone returns a copy on the Go heap, which suits only a small tensor.
func (t *Tensor) Clone() *Tensor {
	return &Tensor{Type: t.Type, Shape: t.Shape, Data: slices.Clone(t.Data)}
}

// Size returns the bytes that the type and the shape call for, or that an Encoded value has.
func (t *Tensor) Size() int {
	if t.Type.Encoded() {
		return len(t.Data)
	}
	return t.Type.bytes(t.Shape.Count())
}
