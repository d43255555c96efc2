package tensor

import "sync"

// The narrow types are those that Go lacks: the floats of at most 16 bits, and the packed integers.

// Code returns the bits of the i-th element of a tensor of a narrow type.
func Code(t *Tensor, i int) uint16 {
	bits := t.Type.Bits()
	if bits == 16 {
		return As[uint16](t.Data)[i]
	}
	return uint16(t.Data[i*bits/8]>>(i*bits%8)) & (1<<bits - 1)
}

// SetCode sets the bits of the i-th element of a tensor of a narrow type. Elements that share a
// byte must be set in order, and by one thread: the first clears the others.
func SetCode(t *Tensor, i int, code uint16) {
	switch bits := t.Type.Bits(); {
	case bits == 16:
		As[uint16](t.Data)[i] = code
	case i*bits%8 == 0:
		t.Data[i*bits/8] = byte(code & (1<<bits - 1))
	default:
		t.Data[i*bits/8] |= byte(code&(1<<bits-1)) << (i * bits % 8)
	}
}

// valuesOf has, for each narrow type, the value of each code. All of them are exact in float32.
var valuesOf = func() (tables [len(elementTypes)]func() []float32) {
	for t := range Type(len(tables)) {
		tables[t] = sync.OnceValue(func() []float32 {
			values := make([]float32, 1<<t.Bits())
			for code := range values {
				values[code] = float32(t.valueOf(uint16(code)))
			}
			return values
		})
	}
	return tables
}()

func (t Type) valueOf(code uint16) float64 {
	switch spare := 16 - t.Bits(); t {
	case Uint4, Uint2:
		return float64(code)
	case Int4, Int2:
		return float64(int16(code<<spare) >> spare)
	}
	return t.Decode(code)
}

func loadNarrow[W Wide](dst []W, t *Tensor, offset, step int) {
	values := valuesOf[t.Type]()
	for i := range dst {
		dst[i] = W(values[Code(t, offset+i*step)])
	}
}

func storeNarrow[W Wide](t *Tensor, offset int, src []W) {
	switch t.Type {
	case Uint4, Uint2, Int4, Int2:
		for i, w := range src {
			SetCode(t, offset+i, uint16(int64(w)))
		}
	default:
		StoreCodes(t, offset, src, func(x float64) uint16 { return t.Type.Encode(x, t.Type.Bits() < 16) })
	}
}

// StoreCodes is Store for a narrow float that is rounded in the caller's way.
func StoreCodes[W Wide](t *Tensor, offset int, src []W, encode func(x float64) uint16) {
	for i, w := range src {
		SetCode(t, offset+i, encode(roundedToOdd(w)))
	}
}

// roundedToOdd returns a float64 that rounds to a narrow float as w itself does. Of an integer too
// large to be exact, one bit is kept to tell whether any below it was set.
func roundedToOdd[W Wide](w W) float64 {
	const lost = 1<<11 - 1
	x := float64(w)
	switch isFloat := W(1)/2 != 0; {
	case isFloat || -1<<53 < x && x < 1<<53:
		return x
	case x < 0:
		return -roundedToOdd(-uint64(w))
	}
	return float64((uint64(w) | (uint64(w)&lost + lost)) &^ lost)
}
