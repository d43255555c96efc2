package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

func init() {
	families["reduce"] = func() {
		for _, r := range reductions {
			reduceRows(r)
			reduceColumns(r)
		}
	}
}

// reduction combines a term for each element.
type reduction struct {
	name     string
	identity float64
	combine  instruction
	term     func(x vec) vec
}

func itself(x vec) vec { return x }

var reductions = []reduction{
	{"sum", 0, add, itself},
	{"sumSquares", 0, add, func(x vec) vec { x = held(x); return mul.of(x, x) }},
	{"greatest", math.Inf(-1), spreadingNaN(greater), itself},
	{"least", math.Inf(1), spreadingNaN(lesser), itself},
}

// spreadingNaN returns an instruction whose result is NaN if either operand is.
func spreadingNaN(emit instruction) instruction {
	return func(operands ...operand.Op) {
		mask, dst := build.YMM(), operands[2]
		unordered(operands[0], operands[1], mask)
		emit(operands...)
		or(mask, dst, dst)
	}
}

const reduceParameters = "dst, src *float32, rows, cols, stride int, scale float32"

func reduceRows(r reduction) {
	function(r.name+"OfRows", reduceParameters, func() {
		dst, src, cols, scale := param("dst"), param("src"), param("cols"), splat(slot("scale"))
		repeat(param("rows"), func() {
			storeOne(mul.of(scale, total(cols, 4, r.combine, r.identity, func(c cursor) vec { return r.term(c.read(src)) })), at(dst))
			build.ADDQ(operand.U8(elementSize), dst)
			build.ADDQ(slot("stride"), src)
		})
	})
}

func reduceColumns(r reduction) {
	function(r.name+"OfColumns", reduceParameters, func() {
		dst, stride, scale := param("dst"), param("stride"), splat(slot("scale"))
		eachVector(slot("cols"), 4, func(c cursor) {
			totals, row := fill(number(r.identity), c.steps), param("src")
			repeat(param("rows"), func() {
				r.combine.onto(totals, r.term(c.read(row)))
				build.ADDQ(stride, row)
			})
			c.store(dst, mul.of(scale, totals))
		})
	})
}
