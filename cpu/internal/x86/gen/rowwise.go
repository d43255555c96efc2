package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["rowwise"] = func() {
		softmax()
		maskRows("maskRows", elements)
		maskRows("maskRepeated", repeated)
		normalize()
	}
}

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

// softmaxGroup is how many rows go through each pass of a softmax together. One short row alone
// would wait for the folding of its lanes, twice.
const softmaxGroup = 8

// softmax may lose a NaN in finding the maximum, but not in the sum, which spreads it over the row.
func softmax() {
	function("softmaxRows", "dst, src *float32, rows, cols, dstStride, srcStride int", func() {
		rows, cols, figures := param("rows"), param("cols"), build.AllocLocal(softmaxGroup*elementSize)
		dstGroup, srcGroup := local(slot("dst")), local(slot("src"))
		// pass gives the body each row's figure from the pass before, and keeps the one that it returns.
		pass := func(body func(dst, src reg.Register, figure operand.Mem) vec) (dst, src reg.Register) {
			dst, src = copyOf(dstGroup), copyOf(srcGroup)
			row, count := zero(), copyOf(operand.U32(softmaxGroup))
			build.CMPQ(rows, count)
			build.CMOVQLT(rows, count)
			advance(row, count, 1, func() {
				if figure := body(dst, src, figures.Idx(row, elementSize)); figure != nil {
					storeOne(figure, figures.Idx(row, elementSize))
				}
				build.ADDQ(slot("dstStride"), dst)
				build.ADDQ(slot("srcStride"), src)
			})
			return dst, src
		}
		whileAtLeast(rows, 1, softmaxGroup, func() {
			pass(func(_, src reg.Register, _ operand.Mem) vec {
				return total(cols, 4, greater, math.Inf(-1), func(c cursor) vec { return c.read(src) })
			})
			pass(func(dst, src reg.Register, figure operand.Mem) vec {
				most := splat(figure)
				return div.of(number(1), total(cols, 2, add, 0, func(c cursor) vec {
					e := twoToNonPositive(mul.of(sub.of(c.read(src), most), number(math.Log2E)))
					c.store(dst, e)
					return e
				}))
			})
			dst, src := pass(func(dst, _ reg.Register, figure operand.Mem) vec {
				share := splat(figure)
				eachVector(cols, 4, func(c cursor) { c.store(dst, mul.of(share, c.read(dst))) })
				return nil
			})
			build.MOVQ(dst, dstGroup)
			build.MOVQ(src, srcGroup)
		})
	})
}

// maskRows emits the kernel that adds a mask to scores, or puts it in their place where it is low.
func maskRows(name string, kind operandKind) {
	function(name, "scores, mask *float32, rows, cols, stride, maskStride int, floor float32", func() {
		scores, mask, floor := param("scores"), param("mask"), splat(slot("floor"))
		repeat(param("rows"), func() {
			row := kind(mask)
			eachVector(slot("cols"), 4, func(c cursor) {
				m := held(row(c))
				c.store(scores, add.of(m, and.of(notAtMost.of(m, floor), c.read(scores))))
			})
			build.ADDQ(slot("stride"), scores)
			build.ADDQ(slot("maskStride"), mask)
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
