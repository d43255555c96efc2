package tensor

import (
	"fmt"
	"reflect"
)

// Type is the type of a value. That of a tensor is the type of its elements, numbered as ONNX
// numbers it. SequenceOf, MapOf and OptionalOf make the others.
type Type int32

// The element types. A reader may meet others, which are not Supported.
const (
	Float32        Type = 1
	Uint8          Type = 2
	Int8           Type = 3
	Uint16         Type = 4
	Int16          Type = 5
	Int32          Type = 6
	Int64          Type = 7
	String         Type = 8
	Bool           Type = 9
	Float16        Type = 10
	Float64        Type = 11
	Uint32         Type = 12
	Uint64         Type = 13
	BFloat16       Type = 16
	Float8E4M3FN   Type = 17
	Float8E4M3FNUZ Type = 18
	Float8E5M2     Type = 19
	Float8E5M2FNUZ Type = 20
	Uint4          Type = 21
	Int4           Type = 22
	Float4E2M1     Type = 23
	Float8E8M0     Type = 24
	Uint2          Type = 25
	Int2           Type = 26
)

// unknown stands for the numbers that no element type could have.
const unknown Type = -1

// Numbered returns the element type of a number from a file or a caller. It is never a container.
func Numbered(number int64) Type {
	if number < 0 || number > int64(elementMask) {
		return unknown
	}
	return Type(number)
}

var elementTypes = [...]struct {
	name string
	bits int
}{
	{"undefined", 0}, {"float32", 32}, {"uint8", 8}, {"int8", 8}, {"uint16", 16}, {"int16", 16}, {"int32", 32}, {"int64", 64},
	{"string", 0}, {"bool", 8}, {"float16", 16}, {"float64", 64}, {"uint32", 32}, {"uint64", 64},
	{"complex64", 0}, {"complex128", 0}, {"bfloat16", 16},
	{"float8e4m3fn", 8}, {"float8e4m3fnuz", 8}, {"float8e5m2", 8}, {"float8e5m2fnuz", 8},
	{"uint4", 4}, {"int4", 4}, {"float4e2m1", 4}, {"float8e8m0", 8}, {"uint2", 2}, {"int2", 2},
}

func (t Type) String() string {
	switch {
	case t.IsOptional():
		return fmt.Sprintf("optional(%v)", t.Item())
	case t.IsSequence():
		return fmt.Sprintf("sequence(%v)", t.Item())
	case t.IsMap():
		return fmt.Sprintf("map(%v, %v)", t.Key(), t.Item())
	case t == beyondContainers:
		return "nested container"
	case t == unknown:
		return "unknown"
	case uint(t) < uint(len(elementTypes)):
		return elementTypes[t].name
	}
	return fmt.Sprintf("type %d", int32(t))
}

// Bits returns the bits in one element, or 0 for a type that is Encoded or not Supported.
func (t Type) Bits() int {
	if uint(t) >= uint(len(elementTypes)) {
		return 0
	}
	return elementTypes[t].bits
}

// Size returns the bytes in one element, or 0 if that is no whole number.
func (t Type) Size() int { return t.Bits() / 8 }

// Packed reports whether several elements share a byte, the first in its lowest bits.
func (t Type) Packed() bool { return t.Bits()%8 != 0 }

// Encoded reports whether the shape of a value does not tell its size: it is of strings, or a container.
func (t Type) Encoded() bool { return t == String || t.IsContainer() }

// Supported reports whether Plait can hold values of the type.
func (t Type) Supported() bool {
	if t.IsContainer() {
		return t.Item().Supported() && (!t.IsMap() || t.Key().Supported())
	}
	return t == String || t.Bits() > 0
}

// Float is the Go types of floating-point elements.
type Float interface{ ~float32 | ~float64 }

// Integer is the Go types of integer elements.
type Integer interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Number is the Go types of elements that have arithmetic.
type Number interface{ Float | Integer }

// Element is the Go types of all elements that have one.
type Element interface{ Number | ~bool }

var typeOfKind = [...]Type{
	reflect.Float32: Float32, reflect.Float64: Float64, reflect.Bool: Bool,
	reflect.Int8: Int8, reflect.Int16: Int16, reflect.Int32: Int32, reflect.Int64: Int64,
	reflect.Uint8: Uint8, reflect.Uint16: Uint16, reflect.Uint32: Uint32, reflect.Uint64: Uint64,
}

// TypeOf returns the element type that T stands for.
func TypeOf[T Element]() Type { return typeOfKind[reflect.TypeFor[T]().Kind()] }
