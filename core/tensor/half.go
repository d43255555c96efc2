package tensor

import "math"

// Whole weights and activations pass between the 16-bit floats and float32, so these go by the bits.

const (
	float32Sign     = 1 << 31
	float32Infinity = 0x7f800000
)

// ToFloat32 fills dst with the elements from offset on of a tensor of float16 or bfloat16.
func ToFloat32(dst []float32, t *Tensor, offset int) {
	codes := As[uint16](t.Data)[offset:][:len(dst)]
	if t.Type == BFloat16 {
		for i, code := range codes {
			dst[i] = math.Float32frombits(uint32(code) << 16)
		}
		return
	}
	values := (*[1 << 16]float32)(valuesOf[Float16]())
	for i, code := range codes {
		dst[i] = values[code]
	}
}

// FromFloat32 rounds src to the elements from offset on of a tensor of float16 or bfloat16.
func FromFloat32(t *Tensor, offset int, src []float32) {
	codes := As[uint16](t.Data)[offset:][:len(src)]
	if t.Type == BFloat16 {
		for i, x := range src {
			codes[i] = toBFloat16(math.Float32bits(x))
		}
		return
	}
	for i, x := range src {
		bits := math.Float32bits(x)
		codes[i] = uint16((bits&float32Sign)>>16 | toFloat16(bits&^float32Sign))
	}
}

func toBFloat16(bits uint32) uint16 {
	if bits&^float32Sign > float32Infinity {
		return uint16((bits&float32Sign)>>16) | minifloats[BFloat16].nan
	}
	return uint16(shiftToEven(bits, 16))
}

// toFloat16 takes and gives the bits of a magnitude.
func toFloat16(bits uint32) uint32 {
	const rebias, leastNormal, half = (127 - 15) << 23, (127 - 14) << 23, (127 - 1) << 23
	code := min(shiftToEven(bits-rebias, 13), 0x7c00)
	// From 0.5 on float32 has the spacing of subnormal float16, so the sum rounds as needed.
	if subnormal := math.Float32bits(math.Float32frombits(bits)+0.5) - half; bits < leastNormal {
		code = subnormal
	}
	if bits > float32Infinity {
		code = 0x7e00
	}
	return code
}

// shiftToEven drops the lowest bits, and rounds to the nearest, or to the even one of two.
func shiftToEven(bits uint32, by uint) uint32 { return (bits + 1<<(by-1) - 1 + bits>>by&1) >> by }
