package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// VPMADDUBSW takes four unsigned bytes for an element of the left operand, and does a quarter more
// than VPMADDWD in the same time. It saturates the sum of each pair of products, which no int8
// weights can make it do if the pair of bytes sums to at most safePair.
const safePair = 256

func init() {
	families["bytes"] = func() {
		function("multiplyBytes", productParameters, func() { newProduct(byteArithmetic).throughRows(1) })
		packBytes()
		addSpills()
	}
}

func pairOf(level uint32) vec { return bits(level<<16 | level) }

// byteArithmetic reads the panels of levelArithmetic two rows at a time. Interleaving those swaps the
// middle quarters of the columns, which the sums undo.
var byteArithmetic = arithmetic{
	rowSize: 2 * codeRow, wholePanels: true,
	steps: []step{{
		elements: 1, element: splat,
		reader: func(product) panelReader {
			return func(row operand.Mem, _, _ int) vec {
				upper, lower := held(vec{row}), vec{row.Offset(vectorSize)}
				return append(instruction(build.VPUNPCKLWD).of(upper, lower), instruction(build.VPUNPCKHWD).into(upper, upper, lower)...)
			}
		},
		accumulate: func(sums, weights, quad vec) vec {
			products := instruction(build.VPMADDUBSW).into(append(newVec(1), quad[0]), quad, weights)
			addInts.onto(sums, pairProducts.into(products, products, pairOf(1)))
			return sums
		},
	}},
	finish: func(p product, sums tile, _ cursor) {
		for i, row := range sums {
			sums[i] = newVec(panelVectors)
			build.VPERM2I128(operand.U8(0x20), row[1], row[0], sums[i][0])
			build.VPERM2I128(operand.U8(0x31), row[1], row[0], sums[i][1])
		}
		p.store(sums, wholeRow)
	},
}

// The layout of an isa.Spill, and the bounds on their number.
const (
	spillRow, spillPair, spillLevels, spillSize = 0, 4, 8, 12
	freeSpills, pairsPerSpillLog                = 64, 5
)

// packBytes emits the kernel that narrows a left operand, whose depth is a multiple of 4 pairs.
// It leaves count alone if it gives up.
func packBytes() {
	const parameters = "dst, left *float32, spills *int32, count *int, rows, taps, depth, indirect, leftStride, tapStep, offset int"
	function("packBytes", parameters, func() {
		dst, spill, spilled, row, givenUp := param("dst"), param("spills"), zero(), zero(), newLabel("givenUp")
		left, rowStart := local(slot("left")), local(dst)
		// note lists the pairs from src on that have a bit in the mask.
		note := func(src, mask reg.Register) {
			top, lane, field := newLabel("spill"), build.GP64(), build.GP64()
			build.Label(string(top))
			build.BSFQ(mask, lane)
			build.BTRQ(lane, mask)
			build.MOVL(row.(reg.GP).As32(), at(spill).Offset(spillRow))
			build.MOVL(at(src).Idx(lane, elementSize), field.As32())
			build.MOVL(field.As32(), at(spill).Offset(spillLevels))
			build.LEAQ(at(dst).Idx(lane, 2), field)
			build.SUBQ(rowStart, field)
			build.SHRQ(operand.U8(1), field)
			build.MOVL(field.As32(), at(spill).Offset(spillPair))
			build.ADDQ(operand.U8(spillSize), spill)
			build.INCQ(spilled)
			build.TESTQ(mask, mask)
			build.JNE(top)
			build.MOVQ(dst, field)
			build.SUBQ(slot("dst"), field)
			build.SHRQ(operand.U8(1+pairsPerSpillLog), field)
			build.ADDQ(operand.U8(freeSpills-2*lanes), field)
			build.CMPQ(spilled, field)
			build.JGT(givenUp)
		}
		ceiling, ones, safe := held(pairOf(safePair+1)), held(pairOf(1)), held(bits(safePair))
		narrow := func(src reg.Register, pairs int) {
			levels := newVec(2)
			if pairs == 2*lanes {
				levels = wholeRow.load(src)
			} else {
				build.VMOVUPS(at(src), lowHalf(levels[0]))
				levels = levels[:1]
			}
			// A negative level is a large one without its sign.
			risky, mask := instruction(build.VPCMPGTD).of(pairProducts.of(instruction(build.VPMINUW).of(levels, ceiling), ones), safe), zero()
			for i := range risky {
				own := build.GP64()
				build.VMOVMSKPS(risky[i], own.As32())
				build.SHLQ(operand.U8(i*lanes), own)
				build.ORQ(own, mask)
			}
			levels = instruction(build.VANDNPS).of(risky, levels)
			if build.VPACKUSWB(levels.step(1), levels[0], levels[0]); pairs == 2*lanes {
				build.VPERMQ(operand.U8(0b11011000), levels[0], levels[0])
				build.VMOVUPS(levels[0], at(dst))
			} else {
				build.VMOVQ(lowHalf(levels[0]), at(dst))
			}
			ifNonZero(mask, func() { note(src, mask) })
			build.ADDQ(operand.U8(pairs*elementSize), src)
			build.ADDQ(operand.U8(pairs*2), dst)
		}
		advance(row, slot("rows"), 1, func() {
			tap := copyOf(left)
			build.MOVQ(dst, rowStart)
			repeat(param("taps"), func() {
				src, rest := piecesAt(tap, 1)[0], param("depth")
				build.ADDQ(slot("offset"), src)
				for _, pairs := range []int{2 * lanes, lanes / 2} {
					whileAtLeast(rest, pairs, pairs, func() { narrow(src, pairs) })
				}
				build.ADDQ(slot("tapStep"), tap)
			})
			build.ADDQ(param("leftStride"), left)
		})
		build.MOVQ(spilled, at(param("count")))
		build.Label(string(givenUp))
	})
}

// addSpills emits the kernel that adds the products of the pairs that packBytes left out.
func addSpills() {
	function("addSpills", "out, panel *float32, spills *int32, count, panels, panelStep, stride int", func() {
		spill := param("spills")
		repeat(param("count"), func() {
			out, row, pair := build.GP64(), build.GP64(), splat(at(spill).Offset(spillLevels))
			build.MOVLQZX(at(spill).Offset(spillRow), out)
			build.IMULQ(slot("stride"), out)
			build.ADDQ(slot("out"), out)
			build.MOVLQZX(at(spill).Offset(spillPair), row)
			codes := sum(slot("panel"), times(row, vectorSize))
			repeat(param("panels"), func() {
				wholeRow.store(out, addInts.of(pairProducts.of(pair, widened(at(codes), panelVectors)), wholeRow.read(out)))
				build.ADDQ(operand.U8(panelRow), out)
				build.ADDQ(slot("panelStep"), codes)
			})
			build.ADDQ(operand.U8(spillSize), spill)
		})
	})
}
