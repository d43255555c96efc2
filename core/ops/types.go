package ops

import (
	"math/bits"

	"github.com/plait-runtime/plait/core/tensor"
)

// Types is a set of element types, and of kinds of container.
type Types uint64

// The sets that operators are defined over. A kernel need not serve the narrow types: where its
// operator takes float32 or int8 and not them, the optimizer puts casts around the node.
const (
	Bools    Types = 1 << tensor.Bool
	Int64s   Types = 1 << tensor.Int64
	Indices  Types = 1<<tensor.Int32 | Int64s
	Float32s Types = 1 << tensor.Float32
	Floats   Types = Float32s | 1<<tensor.Float64
	Signed   Types = 1<<tensor.Int8 | 1<<tensor.Int16 | Indices
	Unsigned Types = 1<<tensor.Uint8 | 1<<tensor.Uint16 | 1<<tensor.Uint32 | 1<<tensor.Uint64
	Integers Types = Signed | Unsigned
	Numbers  Types = Floats | Integers

	Halves  Types = 1<<tensor.Float16 | 1<<tensor.BFloat16
	Float8s Types = 1<<tensor.Float8E4M3FN | 1<<tensor.Float8E4M3FNUZ | 1<<tensor.Float8E5M2 | 1<<tensor.Float8E5M2FNUZ | 1<<tensor.Float8E8M0
	Packed  Types = 1<<tensor.Float4E2M1 | 1<<tensor.Int4 | 1<<tensor.Uint4 | 1<<tensor.Int2 | 1<<tensor.Uint2
	// AllFloats has the narrow floats too.
	AllFloats Types = Floats | Halves | Float8s | 1<<tensor.Float4E2M1
	// Any has the elements of whole bytes, which can be moved without regard to their meaning.
	Any     Types = Numbers | Bools | Halves | Float8s
	Strings Types = 1 << tensor.String
	Tensors Types = Any | Packed | Strings

	Sequences Types = 1 << 61
	Maps      Types = 1 << 62
	Optionals Types = 1 << 63
	Values    Types = Tensors | Sequences | Maps | Optionals
)

// Has reports whether t is in the set.
func (s Types) Has(t tensor.Type) bool {
	switch {
	case !t.Supported():
		return false
	case t.IsSequence():
		return s&Sequences != 0
	case t.IsMap():
		return s&Maps != 0
	case t.IsOptional():
		return s&Optionals != 0
	}
	return s&(1<<t) != 0
}

func (s Types) String() string {
	var names []string
	for t := range tensor.Type(bits.Len64(uint64(Tensors))) {
		if s.Has(t) {
			names = append(names, t.String())
		}
	}
	for i, kind := range []string{"sequence", "map", "optional"} {
		if s&(Sequences<<i) != 0 {
			names = append(names, kind)
		}
	}
	return tensor.List(names)
}

// byFloat picks the instantiation for a floating-point type.
func byFloat[F any](t tensor.Type, for32, for64 F) F {
	if t == tensor.Float32 {
		return for32
	}
	return for64
}

// byWide picks the instantiation for the tensor.Wide type that holds the elements of t.
func byWide[F any](t tensor.Type, float, signed, unsigned F) F {
	switch {
	case AllFloats.Has(t):
		return float
	case Unsigned.Has(t):
		return unsigned
	}
	return signed
}
