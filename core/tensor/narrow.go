package tensor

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

func loadNarrow[W Wide](dst []W, t *Tensor, offset, step int) {
	spare := 16 - t.Type.Bits()
	for i := range dst {
		switch code := Code(t, offset+i*step); t.Type {
		case Uint4, Uint2:
			dst[i] = W(code)
		case Int4, Int2:
			dst[i] = W(int16(code<<spare) >> spare)
		default:
			dst[i] = W(t.Type.Decode(code))
		}
	}
}

func storeNarrow[W Wide](t *Tensor, offset int, src []W) {
	for i, w := range src {
		switch t.Type {
		case Uint4, Uint2, Int4, Int2:
			SetCode(t, offset+i, uint16(int64(w)))
		default:
			SetCode(t, offset+i, t.Type.Encode(float64(w), t.Type.Bits() < 16))
		}
	}
}
