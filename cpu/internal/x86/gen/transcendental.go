package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

func init() {
	families["transcendental"] = func() {
		for _, f := range []elementFunction{
			{"Erf", 2, func(x, _, _ vec) vec { return erf(x) }},
			{"Log", 2, func(x, _, _ vec) vec { return logarithm(x) }},
			{"Power", 1, power},
			{"Sin", 2, func(x, _, _ vec) vec { return sine(x, 0) }},
			{"Cos", 2, func(x, _, _ vec) vec { return sine(x, 0.5) }},
			{"Elu", 2, elu},
			{"Softplus", 2, func(x, _, _ vec) vec { return softplus(x) }},
			{"Mish", 2, func(x, _, _ vec) vec { return mish(x) }},
		} {
			mapRows(f)
		}
	}
}

var equal = comparison(0x00)

func shiftedLeft(v vec, by int) vec {
	return apply(v, func(x, y operand.Op) { build.VPSLLD(operand.U8(by), x, y) })
}

// erf has its tail as a power of two, and a series near 0, where that would cancel.
func erf(x vec) vec {
	size := lesser.of(number(4), abs(x))
	tail := twoToNonPositive(polynomial(size, -4.23394243e-05, -1.62793003, -0.917433607, -0.151612017, 0.0329039061, -0.00460828209, 0.000305655376))
	far := or.of(sub.of(number(1), tail), and.of(x, bits(signBit)))
	square := mul.of(x, x)
	near := mul.of(x, polynomial(square, 1.12837917, -0.376126199, 0.11283393, -0.0268354347, 0.00511598195, -0.000676109695))
	return choose(notBelow.of(square, number(0.75*0.75)), far, near)
}

// logOnePlus returns log(1 + x) from -½ to 1, as 2·atanh(x / (2 + x)).
func logOnePlus(x vec) vec {
	s := div.of(x, add.of(x, number(2)))
	return mul.of(s, polynomial(mul.of(s, s), 2, 0.666666795, 0.399986782, 0.286210419, 0.213899614, 0.244249085))
}

// logarithm splits x into 2^n and a factor between √½ and √2. It first scales a subnormal up.
func logarithm(x vec) vec {
	const fraction = 23
	rootHalf, subInts := number(math.Sqrt2/2), instruction(build.VPSUBD)
	tiny := below.of(x, number(0x1p-126))
	shifted := subInts.of(choose(tiny, mul.of(x, number(1<<fraction)), x), rootHalf)
	n := apply(shifted, func(x, y operand.Op) {
		build.VPSRAD(operand.U8(fraction), x, y)
		build.VCVTDQ2PS(y, y)
	})
	n = sub.of(n, and.of(tiny, number(fraction)))
	y := logOnePlus(sub.of(addInts.of(and.of(shifted, bits(1<<fraction-1)), rootHalf), number(1)))
	addProduct.into(y, n, number(math.Ln2))
	y = choose(below.of(x, number(math.Inf(1))), y, x)
	return or.of(choose(equal.of(x, number(0)), number(math.Inf(-1)), y), below.of(x, number(0)))
}

// power is for an exponent that is no integer. Of the negative bases, only -∞ then has a power.
func power(x, exponent, _ vec) vec {
	return exp(mul.of(logarithm(choose(equal.of(x, number(math.Inf(-1))), abs(x), x)), exponent))
}

// sineReach is how far three floats of π reduce an angle well.
const sineReach = 1e5

// sine returns sin(x + turns·π) within sineReach, and x itself beyond it.
func sine(x vec, turns float64) vec {
	n := add.of(addProduct.into(fill(number(turns), len(x)), x, number(1/math.Pi)), number(rounder))
	whole, r := sub.of(sub.of(n, number(rounder)), number(turns)), fill(x, len(x))
	for _, part := range []float64{3.1415927410125732, -8.742277657347586e-08, -3.4302490200117637e-15} {
		subProduct.into(r, whole, number(part))
	}
	r = xor.of(r, shiftedLeft(n, 31))
	y := mul.of(r, polynomial(mul.of(r, r), 0.999999994, -0.166666556, 0.00833300139, -0.000198057167, 2.59813006e-06))
	return choose(below.of(abs(x), number(sineReach)), y, x)
}

func elu(x, negative, positive vec) vec {
	far := sub.of(expNonPositive(x), number(1))
	near := mul.of(x, polynomial(x, 1, 0.499999823, 0.16666248, 0.0416304135, 0.00819039149, 0.00112402605))
	return choose(x, mul.of(choose(below.of(x, number(-0.5)), far, near), negative), mul.of(x, positive))
}

func softplus(x vec) vec {
	return add.of(logOnePlus(expNonPositive(or.of(x, bits(signBit)))), greater.of(number(0), x))
}

// mish uses that tanh(log(1 + e)) is n / (n + 2), where n is e·(e + 2).
func mish(x vec) vec {
	e := exp(lesser.of(number(20), x))
	n := mul.of(e, add.of(e, number(2)))
	return mul.of(x, div.of(n, add.of(n, number(2))))
}
