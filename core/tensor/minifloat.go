package tensor

import "math"

// minifloat is a floating-point type that Go lacks. A code is a sign, an exponent and a mantissa.
type minifloat struct {
	mantissaBits, bias int
	sign               uint16
	largest            uint16 // the code of the largest finite value
	infinity, nan      uint16 // their codes, or 0 where there is none; a NaN that is the sign rules out -0
}

var minifloats = [...]*minifloat{
	Float16:        {mantissaBits: 10, bias: 15, sign: 0x8000, largest: 0x7bff, infinity: 0x7c00, nan: 0x7e00},
	BFloat16:       {mantissaBits: 7, bias: 127, sign: 0x8000, largest: 0x7f7f, infinity: 0x7f80, nan: 0x7fc0},
	Float8E4M3FN:   {mantissaBits: 3, bias: 7, sign: 0x80, largest: 0x7e, nan: 0x7f},
	Float8E4M3FNUZ: {mantissaBits: 3, bias: 8, sign: 0x80, largest: 0x7f, nan: 0x80},
	Float8E5M2:     {mantissaBits: 2, bias: 15, sign: 0x80, largest: 0x7b, infinity: 0x7c, nan: 0x7e},
	Float8E5M2FNUZ: {mantissaBits: 2, bias: 16, sign: 0x80, largest: 0x7f, nan: 0x80},
	Float4E2M1:     {mantissaBits: 1, bias: 1, sign: 0x8, largest: 0x7},
}

// Float8E8M0 is only an exponent: it has no sign, and no zero.
const (
	exponentBias = 127
	exponentNaN  = 0xff
)

// Decode returns the value of a code of a floating-point type of at most 16 bits.
func (t Type) Decode(code uint16) float64 {
	if t == Float8E8M0 {
		if code == exponentNaN {
			return math.NaN()
		}
		return powerOfTwo(int(code) - exponentBias)
	}
	f := minifloats[t]
	var x float64
	switch magnitude := code &^ f.sign; {
	case magnitude > f.largest && magnitude == f.infinity:
		x = math.Inf(1)
	case magnitude > f.largest || code == f.sign && f.nan == f.sign:
		x = math.NaN()
	default:
		exponent := max(int(magnitude>>f.mantissaBits), 1)
		x = float64(int(magnitude)-(exponent-1)<<f.mantissaBits) * powerOfTwo(exponent-f.bias-f.mantissaBits)
	}
	if code&f.sign != 0 {
		return math.Copysign(x, -1)
	}
	return x
}

// Encode returns the code of the nearest value, or of the even one of two. Beyond the range, that
// is the largest if it is to saturate, and else infinity or NaN, whichever the type has.
func (t Type) Encode(x float64, saturate bool) uint16 {
	if t == Float8E8M0 {
		return EncodeExponent(x, saturate, Up)
	}
	f, sign := minifloats[t], uint16(0)
	if math.Signbit(x) {
		sign, x = f.sign, -x
	}
	// Subnormal values have the exponent of the least normal one, and a carry lands in the exponent.
	exponent := max(int(math.Float64bits(x)>>52)-1023+f.bias, 1)
	code := float64((exponent-1)<<f.mantissaBits) + math.RoundToEven(x*powerOfTwo(f.bias+f.mantissaBits-exponent))
	switch {
	case math.IsNaN(x) && f.nan == 0:
		return sign ^ f.sign
	case code == 0 && f.nan == f.sign:
		return 0
	case code <= float64(f.largest):
		return sign | uint16(code)
	case math.IsNaN(x) || !saturate && f.infinity == 0 && f.nan != 0:
		return sign | f.nan
	case saturate || f.infinity == 0:
		return sign | f.largest
	}
	return sign | f.infinity
}

// Rounding picks one of the two powers of two that a number lies between.
type Rounding int

// The roundings. Nearest takes a tie up.
const (
	Up Rounding = iota
	Down
	Nearest
)

// EncodeExponent returns the code in Float8E8M0 of the magnitude of x. Outside the range, where 0
// lies too, that is the nearer end if it is to saturate, and else NaN.
func EncodeExponent(x float64, saturate bool, rounding Rounding) uint16 {
	x = math.Abs(x)
	within := min(max(x, powerOfTwo(-exponentBias)), powerOfTwo(exponentBias))
	if math.IsNaN(x) || x != within && !saturate {
		return exponentNaN
	}
	fraction, exponent := math.Frexp(within)
	if fraction == 0.5 || rounding == Down || rounding == Nearest && fraction < 0.75 {
		exponent--
	}
	return uint16(exponent + exponentBias)
}

func powerOfTwo(n int) float64 { return math.Float64frombits(uint64(max(n, -1022)+1023) << 52) }
