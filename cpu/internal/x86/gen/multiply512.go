package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// widePanels is the panels of a tile of AVX-512, where a row of each is one vector.
const widePanels = 4

// The products of AVX-512 and VNNI. They read the same panels as AVX2's, and give the same bits.
func init() {
	families["multiply512"] = func() {
		widen()
		emit := func(name string, panels int, a func() arithmetic) {
			function(name, productParameters, func() { newProduct(a()).throughRows(panels) })
		}
		emit("multiplyPanels", widePanels, floatArithmetic)
		emit("multiplyPanel", 1, floatArithmetic)
		emit("multiplyShifted", widePanels, func() arithmetic { return levelArithmetic(true) })
		emit("multiplyQuads", widePanels, func() arithmetic { return quadArithmetic(false) })
		emit("multiplyLiftedQuads", widePanels, func() arithmetic { return quadArithmetic(true) })
	}
}

// quadArithmetic is levelArithmetic by VPDPBUSD, which multiplies four unsigned bytes by four int8 in
// each lane. It narrows two pairs of levels as it loads them, and interleaves two rows of a panel.
//
// Levels that may be negative are lifted by the parameter lift. What that adds to a column's sums is the
// sum of a row of zeros, and is taken off them.
func quadArithmetic(lifted bool) arithmetic {
	interleaving := addInts.of(instruction(build.VPMULLD).of(laneNumbers, pairOf(1)), bits(tileCols<<16))
	lowBytes := held(bits(0x06040200))
	var lift vec
	quads := step{
		elements: 2,
		reader: func(product) panelReader {
			return func(rows operand.Mem, _, _ int) vec { return instruction(build.VPERMW).of(interleaving, vec{rows}) }
		},
		element: func(address operand.Op) vec {
			quad := newVec(1)
			build.VPBROADCASTQ(address, quad[0])
			if instruction(build.VPSHUFB).onto(quad, lowBytes); lifted {
				instruction(build.VPADDB).onto(quad, lift)
			}
			return quad
		},
		accumulate: func(sums, weights, quad vec) vec { return instruction(build.VPDPBUSD).into(sums, quad, weights) },
	}
	a := levelArithmetic(false)
	pairs, store := a.steps[0], a.finish
	if a.steps = []step{quads, pairs}; !lifted {
		return a
	}

	lift = newVec(1)
	build.VPBROADCASTB(slot("lift"), lift[0])
	room := build.AllocLocal(widePanels * vectorSize)
	a.begin = func(p product, vectors int) {
		quads.element = func(operand.Op) vec { return lift }
		pairs.element, pairs.broadcasting = func(operand.Op) vec { return zeros(1) }, nil
		p.steps = []step{quads, pairs}
		for i, excess := range p.sumTile(1, vectors, func() {})[0] {
			build.VMOVUPS(excess, room.Offset(i*vectorSize))
		}
	}
	a.finish = func(p product, sums tile, c cursor) {
		for i := range c.steps {
			excess := held(vec{room.Offset(i * vectorSize)})
			for _, row := range sums {
				subInts.onto(row[i:], excess)
			}
		}
		store(p, sums, c)
	}
	return a
}
