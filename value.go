package plait

import (
	"slices"

	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/engine"
)

// Type is the type of a tensor's elements, numbered as ONNX numbers it.
type Type int32

// The element types.
const (
	Float32 = Type(tensor.Float32)
	Float64 = Type(tensor.Float64)
	Int8    = Type(tensor.Int8)
	Int16   = Type(tensor.Int16)
	Int32   = Type(tensor.Int32)
	Int64   = Type(tensor.Int64)
	Uint8   = Type(tensor.Uint8)
	Uint16  = Type(tensor.Uint16)
	Uint32  = Type(tensor.Uint32)
	Uint64  = Type(tensor.Uint64)
	Bool    = Type(tensor.Bool)
)

func (t Type) String() string { return tensor.Type(t).String() }

// Element is the Go types of a tensor's elements.
type Element interface {
	float32 | float64 | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | bool
}

// Value is an input or an output of a run: a dense, row-major tensor.
type Value struct {
	tensor tensor.Tensor
}

// Tensor returns a value of the given shape that shares the elements. With no sizes it is a scalar.
// A run that is given the value checks that the shape and the elements agree.
func Tensor[T Element](elements []T, shape ...int) *Value {
	return &Value{*tensor.Of(slices.Clone(shape), elements)}
}

// Elements returns the elements of a value, without a copy. It fails if they are not of type T.
func Elements[T Element](v *Value) ([]T, error) {
	if want := tensor.TypeOf[T](); v.tensor.Type != want {
		return nil, engine.Errorf(engine.InvalidArgument, "the value holds %v, not %v", v.tensor.Type, want)
	}
	return tensor.Elements[T](&v.tensor), nil
}

// Type returns the type of the elements.
func (v *Value) Type() Type { return Type(v.tensor.Type) }

// Shape returns the size of each axis.
func (v *Value) Shape() []int { return slices.Clone(v.tensor.Shape) }
