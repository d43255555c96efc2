package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

// overRows emits the body for each of the dense rows of dst and src.
func overRows(body func(dst, src, cols reg.Register)) {
	dst, src, cols := param("dst"), param("src"), param("cols")
	repeat(param("rows"), func() {
		body(dst, src, cols)
		build.LEAQ(at(dst).Idx(cols, elementSize), dst)
		build.LEAQ(at(src).Idx(cols, elementSize), src)
	})
}

// total emits a pass over a row that combines a term for each element, and returns the result.
func total(cols reg.Register, unroll int, combine instruction, identity float64, term func(c cursor) vec) vec {
	totals := fill(number(identity), unroll)
	eachVector(cols, unroll, func(c cursor) { combine.onto(totals, c.or(term(c), number(identity))) })
	return across(combine, totals)
}

// softmax may lose a NaN in finding the maximum, but not in the sum, which spreads it over the row.
func softmax() {
	function("softmaxRows", "dst, src *float32, rows, cols int", func() {
		overRows(func(dst, src, cols reg.Register) {
			most := total(cols, 4, greater, math.Inf(-1), func(c cursor) vec { return c.read(src) })
			sum := total(cols, 2, add, 0, func(c cursor) vec {
				e := expNonPositive(sub.of(c.read(src), most))
				c.store(dst, e)
				return e
			})
			share := div.of(number(1), sum)
			eachVector(cols, 4, func(c cursor) { c.store(dst, mul.of(share, c.read(dst))) })
		})
	})
}

// normalize takes the mean before the squares, so that a large mean costs no precision.
func normalize() {
	const parameters = "dst, src, scale, bias *float32, rows, cols, center int, length, epsilon float32"
	function("normalizeRows", parameters, func() {
		scale, bias := param("scale"), param("bias")
		overRows(func(dst, src, cols reg.Register) {
			mean := fill(number(0), 1)
			ifNonZero(slot("center"), func() {
				div.into(mean, total(cols, 4, add, 0, func(c cursor) vec { return c.read(src) }), splat(slot("length")))
			})
			centered := func(c cursor) vec { return sub.of(c.read(src), mean) }
			squares := total(cols, 4, add, 0, func(c cursor) vec {
				x := centered(c)
				return mul.of(x, x)
			})
			factor := div.of(number(1), sqrt(add.of(div.of(squares, splat(slot("length"))), splat(slot("epsilon")))))
			write := func(finish func(c cursor, x vec) vec) func() {
				return func() {
					eachVector(cols, 4, func(c cursor) { c.store(dst, finish(c, mul.of(centered(c), factor))) })
				}
			}
			ifEqual(bias, 0,
				write(func(c cursor, x vec) vec { return mul.of(x, c.read(scale)) }),
				write(func(c cursor, x vec) vec { return timesPlus.into(x, c.read(scale), c.read(bias)) }))
		})
	})
}
