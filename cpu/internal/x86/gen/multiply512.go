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
		emit("multiplyQuads", widePanels, quadArithmetic)
		emit("multiplyLiftedQuads", widePanels, liftedArithmetic)
	}
}

// quadArithmetic is levelArithmetic by VPDPBUSD, which multiplies four unsigned bytes by four int8 in
// each lane. It narrows two pairs of levels as it loads them, and interleaves two rows of a panel.
// A last, odd pair is multiplied as int16.
func quadArithmetic() arithmetic {
	// Lane i takes the words i and tileCols + i: its column's pair in each row.
	interleaving := addInts.of(instruction(build.VPMULLD).of(laneNumbers, pairOf(1)), bits(tileCols<<16))
	lowBytes := held(bits(0x06040200))
	quads := step{
		elements: 2,
		reader: func(product) panelReader {
			return func(rows operand.Mem, _, _ int) vec { return instruction(build.VPERMW).of(interleaving, vec{rows}) }
		},
		element: func(address operand.Op) vec {
			quad := newVec(1)
			build.VPBROADCASTQ(address, quad[0])
			return instruction(build.VPSHUFB).into(quad, quad, lowBytes)
		},
		accumulate: func(sums, weights, quad vec) vec { return instruction(build.VPDPBUSD).into(sums, quad, weights) },
	}
	a := levelArithmetic(false)
	a.steps = []step{quads, a.steps[0]}
	return a
}

// liftedArithmetic is quadArithmetic for levels that may be negative, to whose bytes it adds the parameter
// lift. What that adds to a column's sums is the sum of a row of zeros, and is taken off them.
func liftedArithmetic() arithmetic {
	plain, lift, room := quadArithmetic(), newVec(1), build.AllocLocal(widePanels*vectorSize)
	build.VPBROADCASTB(slot("lift"), lift[0])
	quads, pairs := plain.steps[0], plain.steps[1]
	lifted := quads.taking(func(address operand.Op) vec {
		quad := quads.element(address)
		return instruction(build.VPADDB).into(quad, quad, lift)
	})
	ofZeros := []step{quads.taking(func(operand.Op) vec { return lift }), pairs.taking(func(operand.Op) vec { return zeros(1) })}

	a := plain
	a.steps = []step{lifted, pairs}
	a.begin = func(p product, vectors int) {
		p.steps = ofZeros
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
		plain.finish(p, sums, c)
	}
	return a
}
