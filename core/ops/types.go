package ops

import (
	"github.com/plait-runtime/plait/core/tensor"
)

// Types is a set of element types.
type Types uint64

// The sets that operators are defined over.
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
	Any      Types = Numbers | Bools
)

// Has reports whether t is in the set.
func (s Types) Has(t tensor.Type) bool { return t >= 0 && s&(1<<t) != 0 }

func (s Types) String() string {
	var types []tensor.Type
	for t := range tensor.Type(64) {
		if s.Has(t) {
			types = append(types, t)
		}
	}
	return tensor.List(types)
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
	case Floats.Has(t):
		return float
	case Unsigned.Has(t):
		return unsigned
	}
	return signed
}
