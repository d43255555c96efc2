package tensor

import (
	"fmt"
	"reflect"
)

// Type is an element type, numbered as ONNX numbers it.
type Type int32

// The types that Plait computes with. A reader may meet others: they have names, but no Size.
const (
	Float32 Type = 1
	Uint8   Type = 2
	Int8    Type = 3
	Uint16  Type = 4
	Int16   Type = 5
	Int32   Type = 6
	Int64   Type = 7
	Bool    Type = 9
	Float64 Type = 11
	Uint32  Type = 12
	Uint64  Type = 13
)

var typeNames = [...]string{
	"undefined", "float32", "uint8", "int8", "uint16", "int16", "int32", "int64", "string", "bool",
	"float16", "float64", "uint32", "uint64", "complex64", "complex128", "bfloat16",
	"float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "uint4", "int4",
	"float4e2m1", "float8e8m0", "uint2", "int2",
}

func (t Type) String() string {
	if t < 0 || int(t) >= len(typeNames) {
		return fmt.Sprintf("type %d", int32(t))
	}
	return typeNames[t]
}

// Size returns the bytes in one element, or 0 for a type that Plait does not compute with.
func (t Type) Size() int {
	switch t {
	case Uint8, Int8, Bool:
		return 1
	case Uint16, Int16:
		return 2
	case Float32, Int32, Uint32:
		return 4
	case Float64, Int64, Uint64:
		return 8
	}
	return 0
}

// Float is the Go types of floating-point elements.
type Float interface{ ~float32 | ~float64 }

// Integer is the Go types of integer elements.
type Integer interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Number is the Go types of elements that have arithmetic.
type Number interface{ Float | Integer }

// Element is the Go types of all elements.
type Element interface{ Number | ~bool }

var typeOfKind = [...]Type{
	reflect.Float32: Float32, reflect.Float64: Float64, reflect.Bool: Bool,
	reflect.Int8: Int8, reflect.Int16: Int16, reflect.Int32: Int32, reflect.Int64: Int64,
	reflect.Uint8: Uint8, reflect.Uint16: Uint16, reflect.Uint32: Uint32, reflect.Uint64: Uint64,
}

// TypeOf returns the element type that T stands for.
func TypeOf[T Element]() Type { return typeOfKind[reflect.TypeFor[T]().Kind()] }
