package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["elementwise"] = func() {
		for _, f := range functions {
			mapRows(f)
		}
		for _, op := range operators {
			combineRows(op)
		}
	}
}

// elementFunction is a function of an element x and two parameters. It is unrolled as far as its
// intermediate values leave registers.
type elementFunction struct {
	name    string
	unroll  int
	formula func(x, a, b vec) vec
}

var functions = []elementFunction{
	{"Clamp", 4, clamp},
	{"LeakyRelu", 4, func(x, slope, _ vec) vec { return choose(x, mul.of(x, slope), x) }},
	{"HardSigmoid", 4, hardSigmoid},
	{"HardSwish", 3, func(x, _, _ vec) vec { return mul.of(x, hardSigmoid(x, number(1.0/6), number(0.5))) }},
	{"Sigmoid", 2, func(x, _, _ vec) vec { return sigmoid(x) }},
	{"Swish", 2, func(x, alpha, _ vec) vec { return mul.of(x, sigmoid(mul.of(x, alpha))) }},
	{"Tanh", 2, func(x, _, _ vec) vec { return tanh(x) }},
	{"Gelu", 3, func(x, _, _ vec) vec { return gelu(x) }},
	{"GeluTanh", 2, func(x, _, _ vec) vec { return geluTanh(x) }},
	{"Exp", 3, func(x, _, _ vec) vec { return exp(x) }},
	{"Sqrt", 2, func(x, _, _ vec) vec { return sqrt(x) }},
	{"Reciprocal", 2, func(x, _, _ vec) vec { return div.of(number(1), x) }},
	{"Neg", 4, func(x, _, _ vec) vec { return xor.of(x, bits(signBit)) }},
	{"Abs", 4, func(x, _, _ vec) vec { return abs(x) }},
	{"Round", 4, rounding(0)},
	{"Floor", 4, rounding(1)},
	{"Ceil", 4, rounding(2)},
	{"Copy", 2, func(x, _, _ vec) vec { return x }},
}

func rounding(mode uint8) func(x, _, _ vec) vec {
	return func(x, _, _ vec) vec {
		return apply(x, func(x, y operand.Op) { build.VROUNDPS(operand.U8(mode), x, y) })
	}
}

func mapRows(f elementFunction) {
	function("map"+f.name, "dst, src *float32, rows, cols, dstStride, srcStride int, a, b float32", func() {
		dst, src, a, b := param("dst"), param("src"), splat(slot("a")), splat(slot("b"))
		repeat(param("rows"), func() {
			eachVector(slot("cols"), f.unroll, func(c cursor) { c.store(dst, f.formula(c.load(src), a, b)) })
			build.ADDQ(slot("dstStride"), dst)
			build.ADDQ(slot("srcStride"), src)
		})
	})
}

type operator struct {
	name string
	of   func(a, b vec) vec
}

var operators = []operator{
	{"add", add.of}, {"sub", sub.of}, {"mul", mul.of}, {"div", div.of},
	{"max", keepingNaN(greater)}, {"min", keepingNaN(lesser)},
	{"pRelu", func(x, slope vec) vec { x = held(x); return choose(below.of(x, number(0)), mul.of(x, slope), x) }},
}

// keepingNaN adds the first operand's NaN to an instruction that keeps only that of the second.
func keepingNaN(emit instruction) func(a, b vec) vec {
	return func(a, b vec) vec {
		a = held(a)
		return or.of(emit.of(a, b), unordered.of(a, a))
	}
}

// operandKind reads a row of an operand. It is called at the start of the row.
type operandKind func(row reg.Register) func(c cursor) vec

func elements(row reg.Register) func(cursor) vec { return func(c cursor) vec { return c.read(row) } }

func repeated(row reg.Register) func(cursor) vec {
	element := splat(at(row))
	return func(cursor) vec { return element }
}

// combineRows emits an operator's kernels: for two rows, and for a repeated element on either side.
func combineRows(op operator) {
	for _, form := range []struct {
		name        string
		left, right operandKind
	}{{"Rows", elements, elements}, {"RepeatedLeft", repeated, elements}, {"RepeatedRight", elements, repeated}} {
		function(op.name+form.name, "dst, a, b *float32, rows, cols, dstStride, aStride, bStride int", func() {
			dst, a, b := param("dst"), param("a"), param("b")
			repeat(param("rows"), func() {
				left, right := form.left(a), form.right(b)
				eachVector(slot("cols"), 4, func(c cursor) { c.store(dst, op.of(left(c), right(c))) })
				build.ADDQ(slot("dstStride"), dst)
				build.ADDQ(slot("aStride"), a)
				build.ADDQ(slot("bStride"), b)
			})
		})
	}
}
