package plait

import (
	"slices"

	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/engine"
)

// Type is the type of a tensor's elements, numbered as ONNX numbers it, or that of a container.
// SequenceOf, MapOf and OptionalOf make those, whose numbers may change between versions.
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
	String  = Type(tensor.String)
)

// The element types that Go lacks, for RawTensor and Bytes. Elements of 4 or 2 bits are packed,
// the first in the lowest bits of its byte.
const (
	Float16        = Type(tensor.Float16)
	BFloat16       = Type(tensor.BFloat16)
	Float8E4M3FN   = Type(tensor.Float8E4M3FN)
	Float8E4M3FNUZ = Type(tensor.Float8E4M3FNUZ)
	Float8E5M2     = Type(tensor.Float8E5M2)
	Float8E5M2FNUZ = Type(tensor.Float8E5M2FNUZ)
	Float8E8M0     = Type(tensor.Float8E8M0)
	Float4E2M1     = Type(tensor.Float4E2M1)
	Int4           = Type(tensor.Int4)
	Uint4          = Type(tensor.Uint4)
	Int2           = Type(tensor.Int2)
	Uint2          = Type(tensor.Uint2)
)

func (t Type) String() string { return tensor.Type(t).String() }

// Element is the Go types of a tensor's elements.
type Element interface {
	float32 | float64 | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | bool
}

// Value is an input or an output of a run: a dense, row-major tensor, or a container of values.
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
		return nil, v.isNot(want.String())
	}
	return tensor.Elements[T](&v.tensor), nil
}

// RawTensor is Tensor for any numeric type, given the bytes of the elements.
func RawTensor(t Type, data []byte, shape ...int) (*Value, error) {
	v := &Value{tensor.Tensor{Type: tensor.Type(t), Shape: slices.Clone(shape), Data: data}}
	if v.tensor.Type.Bits() == 0 {
		return nil, engine.Errorf(engine.InvalidArgument, "%v is not a numeric type", t)
	}
	if err := v.tensor.Check(); err != nil {
		return nil, engine.Errorf(engine.InvalidArgument, "%w", err)
	}
	return v, nil
}

// Bytes returns the bytes of the elements, without a copy. It fails unless they are numbers or bools.
func Bytes(v *Value) ([]byte, error) {
	if v.tensor.Type.Encoded() {
		return nil, v.isNot("numbers")
	}
	return v.tensor.Data, nil
}

// StringTensor returns a value of the given shape with a copy of the elements.
func StringTensor(elements []string, shape ...int) (*Value, error) {
	sizes := tensor.Shape(slices.Clone(shape))
	if _, err := sizes.Bytes(tensor.String); err != nil || sizes.Count() != len(elements) {
		return nil, engine.Errorf(engine.InvalidArgument, "%d strings cannot have the shape %v", len(elements), sizes)
	}
	return &Value{*tensor.EncodeStrings(sizes, elements).Tensor()}, nil
}

// Strings returns a copy of the elements of a value. It fails unless they are strings.
func Strings(v *Value) ([]string, error) {
	if v.tensor.Type != tensor.String {
		return nil, v.isNot("strings")
	}
	return tensor.Strings(&v.tensor), nil
}

func (v *Value) isNot(wanted string) error {
	return engine.Errorf(engine.InvalidArgument, "the value holds %v, not %s", v.tensor.Type, wanted)
}

// Type returns the type of the elements, or of the container.
func (v *Value) Type() Type { return Type(v.tensor.Type) }

// Shape returns the size of each axis. A container has none.
func (v *Value) Shape() []int { return slices.Clone(v.tensor.Shape) }
