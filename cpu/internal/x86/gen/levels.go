package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The integer products take a pair of int16 for an element of the left operand.
func init() {
	families["levels"] = func() {
		products("multiplyLevels", levelArithmetic(false))
		products("multiplyShifted", levelArithmetic(true))
	}
}

var (
	pairProducts = instruction(build.VPMADDWD)
	subLevels    = instruction(build.VPSUBW)
)

// codeRow is the size of a row of a panel of int8.
const codeRow = panelRow / 2

func widened(row operand.Mem, vectors int) vec {
	weights := newVec(vectors)
	for i := range weights {
		build.VPMOVSXBW(row.Offset(i*vectorSize/2), weights[i])
	}
	return weights
}

// levelArithmetic widens int8 weights as it loads them. If they are shifted, the parameter bias has
// their zero points. It stores the sums as they are, in whole vectors.
func levelArithmetic(shifted bool) arithmetic {
	reader := func(p product) panelReader {
		var zeros reg.Register
		if shifted {
			zeros = sum(slot("bias"), p.col)
		}
		return func(row operand.Mem, panel, vectors int) vec {
			weights := widened(row, vectors)
			if shifted {
				subLevels.onto(weights, cursor{first: panel * panelVectors, steps: vectors}.read(zeros))
			}
			return weights
		}
	}
	return arithmetic{
		rowSize: codeRow, wholePanels: wide, steps: []step{{1, reader, splat, addPairProducts, build.VPDPWSSD_BCST}},
		finish: func(p product, sums tile, c cursor) {
			c.mask = nil
			p.store(sums, c)
		},
	}
}

func addPairProducts(sums, weights, pair vec) vec {
	if wide {
		return instruction(build.VPDPWSSD).into(sums, pair, weights)
	}
	// The last product takes the place of the pair, since no other register is free.
	addInts.onto(sums, pairProducts.into(append(newVec(len(weights)-1), pair[0]), pair, weights))
	return sums
}
