package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// Winograd's method in integers. Inputs and filters are transformed as int16, which holds them, with
// the fractions of the filters' transform multiplied out. The outputs are then multiples of the sums.
func init() {
	inBothWidths("level_tiles", func() {
		function("multiplyPoints", productParameters, func() { newProduct(pointArithmetic()).throughRows(1) })
		if !wide { // Beside VNNI's products of bytes, small tiles do not pay.
			winograd{"levelTiles", 2, levelFilterFor2, levelInputFor2, levelOutputFor2, func(y vec) vec { return divided(y, 2) }}.emit()
		}
		winograd{"levelTiles", 4, levelFilterFor4, levelInputFor4, levelOutputFor4, func(y vec) vec {
			const ninth = 0x38E38E39 // modulo 2³²
			return divided(instruction(build.VPMULLD).of(y, bits(ninth)), 6)
		}}.emit()
	})
}

// pointArithmetic multiplies levels by transformed filters, which are int16 too.
func pointArithmetic() arithmetic {
	a := levelArithmetic(false)
	a.rowSize, a.steps[0].reader, a.wholePanels = panelRow, readAsTheyLie, true
	return a
}

var (
	addLevels = instruction(build.VPADDW)
	subInts   = instruction(build.VPSUBD)
)

func timesLevels(x vec, factor int16) vec {
	return instruction(build.VPMULLW).of(x, pairOf(uint32(uint16(factor))))
}

func doubled(x vec, times uint8) vec {
	return apply(x, func(x, y operand.Op) { build.VPSLLD(operand.U8(times), x, y) })
}

func divided(x vec, halvings uint8) vec {
	return apply(x, func(x, y operand.Op) { build.VPSRAD(operand.U8(halvings), x, y) })
}

// Tiles of 2 use the points 0, ±1 and ∞, and double the sums along each axis.

func levelFilterFor2(g []vec) []vec {
	even := addLevels.of(g[0], g[2])
	return []vec{timesLevels(g[0], 2), addLevels.of(even, g[1]), subLevels.of(even, g[1]), timesLevels(g[2], 2)}
}

func levelInputFor2(d []vec) []vec {
	return []vec{subLevels.of(d[0], d[2]), addLevels.of(d[2], d[1]), subLevels.of(d[2], d[1]), subLevels.of(d[3], d[1])}
}

func levelOutputFor2(m []vec) []vec {
	return []vec{addInts.of(m[0], addInts.of(m[1], m[2])), addInts.of(m[3], subInts.of(m[1], m[2]))}
}

// Tiles of 4 use 0, ±1, ±2 and ∞, and give 24 times the sums along each axis. An input grows at most
// 10 times along each, and a filter 12 times, since the outputs' transform has a factor 4 of the last point.

func levelFilterFor4(g []vec) []vec {
	evenA, oddA := timesLevels(addLevels.of(g[0], g[2]), -4), timesLevels(g[1], -4)
	evenB, oddB := addLevels.of(timesLevels(g[2], 4), g[0]), timesLevels(g[1], 2)
	return []vec{
		timesLevels(g[0], 6), addLevels.of(evenA, oddA), subLevels.of(evenA, oddA),
		addLevels.of(evenB, oddB), subLevels.of(evenB, oddB), timesLevels(g[2], 6),
	}
}

func levelInputFor4(d []vec) []vec {
	evenA, oddA := subLevels.of(d[4], timesLevels(d[2], 4)), subLevels.of(d[3], timesLevels(d[1], 4))
	evenB, halfOddB := subLevels.of(d[4], d[2]), subLevels.of(d[3], d[1])
	first := addLevels.of(timesLevels(subLevels.of(d[0], d[2]), 4), evenB)
	last, oddB := subLevels.of(subLevels.of(d[5], d[3]), timesLevels(halfOddB, 4)), addLevels.of(halfOddB, halfOddB)
	return []vec{first, addLevels.of(evenA, oddA), subLevels.of(evenA, oddA), addLevels.of(evenB, oddB), subLevels.of(evenB, oddB), last}
}

func levelOutputFor4(m []vec) []vec {
	evenA, oddA, evenB, oddB := addInts.of(m[1], m[2]), subInts.of(m[1], m[2]), addInts.of(m[3], m[4]), doubled(subInts.of(m[3], m[4]), 1)
	return []vec{
		addInts.of(m[0], addInts.of(evenA, evenB)), addInts.of(oddA, oddB),
		addInts.of(evenA, doubled(evenB, 2)), addInts.of(oddA, doubled(addInts.of(oddB, m[5]), 2)),
	}
}
