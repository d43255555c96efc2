package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// The polynomials here are minimax fits, each good to about one float32 step over its range.

// rounder, added to a small float, rounds it to an integer and leaves that in the low bits.
const rounder = 3 << 22

// reduce returns n and e^r, where x = n·ln 2 + r. The integer n is in the low bits, as by rounder.
func reduce(x vec) (n, expR vec) {
	const ln2High = 0.693359375 // few enough bits that its product with n is exact
	n = addProduct.into(fill(number(rounder), len(x)), x, number(math.Log2E))
	whole := sub.of(n, number(rounder))
	r := subProduct.into(fill(x, len(x)), whole, number(ln2High))
	subProduct.into(r, whole, number(math.Ln2-ln2High))
	return n, polynomial(r, 1, 1, 0.49999994, 0.166664317, 0.0416680016, 0.0083741555, 0.00138436537)
}

// toExponent moves the low bits of each lane to where a float has its exponent.
func toExponent(n vec) vec { return shiftedLeft(n, 23) }

// powerOfTwo returns 2^n, for an integer in the low bits from -126 to 127, and 0 for -127.
func powerOfTwo(n vec) vec { return addInts.of(toExponent(n), number(1)) }

// expNonPositive returns e^x for x ≤ 0. It gives 0 rather than a subnormal, which would be slow.
func expNonPositive(x vec) vec {
	n, expR := reduce(x)
	return and.of(mul.of(expR, powerOfTwo(n)), notBelow.of(x, number(-87)))
}

// split returns the integer nearest x, as by rounder, and 2 to the power of the rest.
func split(x vec) (n, power vec) {
	n = add.of(x, number(rounder))
	return n, polynomial(sub.of(x, sub.of(n, number(rounder))), 1, 0.693147004, 0.240222424, 0.0555073358, 0.00967151299, 0.00132647273)
}

// twoToNonPositive returns 2^x for x ≤ 0, which is 0 from about the least normal float down.
func twoToNonPositive(x vec) vec {
	n, power := split(greater.of(number(-127), x))
	return mul.of(power, powerOfTwo(n))
}

// exp scales in two halves, which reaches both infinity and the subnormals.
func exp(x vec) vec {
	n, expR := reduce(clamp(x, number(-104), number(89)))
	half := apply(n, func(x, y operand.Op) { build.VPSRLD(operand.U8(1), x, y) })
	return mul.of(mul.of(expR, powerOfTwo(half)), powerOfTwo(instruction(build.VPSUBD).of(n, half)))
}

func sigmoid(x vec) vec {
	e := expNonPositive(or.of(x, bits(signBit)))
	return div.of(choose(x, e, number(1)), add.of(e, number(1)))
}

func tanh(x vec) vec {
	e := expNonPositive(mul.of(abs(x), number(-2)))
	far := div.of(sub.of(number(1), e), add.of(e, number(1)))
	far = or.of(far, and.of(x, bits(signBit)))
	// Near 0 that difference cancels, so a series takes over.
	square := mul.of(x, x)
	near := mul.of(x, polynomial(square, 1, -0.333329588, 0.133209422, -0.0526841432, 0.0164587591))
	return choose(below.of(square, number(0.55*0.55)), near, far)
}

// gelu is x·Φ(x), where the tail Φ(-|x|) is a power of two whose exponent is nearly a parabola.
func gelu(x vec) vec {
	const reach = 5.6 // beyond which the tail is lost in rounding
	size := abs(x)
	exponent := polynomial(size, -1, -1.15111578, -0.459096432, -0.0528715104, 0.0076307808,
		-0.000574835634, -8.19733032e-06, 3.37592587e-06)
	n, tail := split(exponent)
	tail = and.of(addInts.of(tail, toExponent(n)), below.of(size, number(reach)))
	return mul.of(x, choose(x, tail, sub.of(number(1), tail)))
}

// geluTanh uses that ½·(1 + tanh z) is sigmoid(2z).
func geluTanh(x vec) vec {
	scale := 2 * math.Sqrt(2/math.Pi)
	return mul.of(x, sigmoid(mul.of(x, polynomial(mul.of(x, x), scale, scale*0.044715))))
}

func hardSigmoid(x, slope, offset vec) vec {
	return clamp(timesPlus.into(fill(slope, len(x)), x, offset), number(0), number(1))
}
