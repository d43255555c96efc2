package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A scalar is a PTX type, such as "u32".
type scalar string

var scalarBits = map[scalar]int{
	"pred": 32,
	"b8":   8, "b16": 16, "b32": 32, "b64": 64,
	"u8": 8, "u16": 16, "u32": 32, "u64": 64,
	"s8": 8, "s16": 16, "s32": 32, "s64": 64,
	"f16": 16, "bf16": 16, "f16x2": 32, "bf16x2": 32, "tf32": 32, "f32": 32, "f64": 64,
}

func (s scalar) bits() int      { return scalarBits[s] }
func (s scalar) bytes() int     { return s.bits() / 8 }
func (s scalar) isSigned() bool { return s[0] == 's' }
func (s scalar) isFloat() bool  { return s == "f32" || s == "f64" }

func unsigned(bits int) scalar { return scalar("u" + strconv.Itoa(bits)) }

// c is the C type that holds s, and the member of a register that has that type.
func (s scalar) c() string {
	if s.isFloat() || s.isSigned() {
		return string(s)
	}
	return string(unsigned(s.bits()))
}

// doubled is the C type of an integer twice as wide.
func (s scalar) doubled() scalar { return scalar(s.c()[:1] + strconv.Itoa(2*s.bits())) }

func parseScalar(ts *tokens) scalar {
	t := ts.next()
	s := scalar(strings.TrimPrefix(t.text, "."))
	if s.bits() == 0 {
		t.refuse("unknown type %s", t.text)
	}
	return s
}

// literal gives the bits of a number that is taken as an s, or false if the word is not such a number.
func (s scalar) literal(word string) (uint64, bool) {
	if prefix := strings.ToLower(word[:min(2, len(word))]); prefix == "0f" && s.bits() == 32 || prefix == "0d" && s.bits() == 64 {
		bits, err := strconv.ParseUint(word[2:], 16, s.bits())
		return bits, err == nil
	}
	if s.isFloat() {
		x, err := strconv.ParseFloat(word, 64)
		if s == "f32" {
			return uint64(math.Float32bits(float32(x))), err == nil
		}
		return math.Float64bits(x), err == nil
	}
	digits, negative := strings.CutPrefix(strings.TrimSuffix(word, "U"), "-")
	bits, err := strconv.ParseUint(digits, 0, 64)
	if negative {
		bits = -bits
	}
	return bits, err == nil
}

// constant is the C for an s with the given bits.
func (s scalar) constant(bits uint64) string {
	x := math.Float64frombits(bits)
	if s == "f32" {
		x = float64(math.Float32frombits(uint32(bits)))
	}
	switch {
	case s == "pred":
		return strconv.FormatUint(min(bits, 1), 10)
	case !s.isFloat():
		return fmt.Sprintf("(%s)%#x", s.c(), bits)
	case math.IsNaN(x) || math.IsInf(x, 0):
		return fmt.Sprintf("%s_of(%#x)", s, bits)
	}
	return fmt.Sprintf("(%s)%x", s, x)
}
