package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	inBothWidths("winograd", func() {
		winograd{"winograd", 2, filterFor2, inputFor2, outputFor2, nil}.emit()
		winograd{"winograd", 4, filterFor4, inputFor4, outputFor4, nil}.emit()
	})
}

// transform is a linear map along one axis of a square. It may overwrite what it is given.
type transform func(x []vec) []vec

// winograd is the three transforms that give a tile of the given side from 3×3 filters.
type winograd struct {
	name                  string
	side                  int
	filter, input, output transform
	// exact, for integers, makes a sum of an output. They need no check.
	exact func(y vec) vec
}

func (w winograd) emit() {
	w.transformFilters()
	w.transformInput()
	w.transformOutput()
}

// plusTimes returns x + factor·y, and minusTimes x − factor·y. Both leave x as it is.
func plusTimes(x vec, factor float64, y vec) vec {
	return addProduct.into(fill(x, 1), y, number(factor))
}
func minusTimes(x vec, factor float64, y vec) vec { return plusTimes(x, -factor, y) }

// atPair returns a filter's values at the points p and −p, over a divisor.
func atPair(g []vec, p, divisor float64) (plus, minus vec) {
	even := mul.of(plusTimes(g[0], p*p, g[2]), number(1/divisor))
	return plusTimes(even, p/divisor, g[1]), minusTimes(even, p/divisor, g[1])
}

// Tiles of 2 use the points 0, ±1 and ∞.

func filterFor2(g []vec) []vec {
	plus, minus := atPair(g, 1, 2)
	return []vec{g[0], plus, minus, g[2]}
}

func inputFor2(d []vec) []vec {
	return []vec{sub.of(d[0], d[2]), add.of(d[2], d[1]), sub.of(d[2], d[1]), sub.of(d[3], d[1])}
}

func outputFor2(m []vec) []vec {
	return []vec{add.of(m[0], add.of(m[1], m[2])), add.of(m[3], sub.of(m[1], m[2]))}
}

// Tiles of 4 use 0, ±a, ±b and ∞. These lose fewer digits than the usual 1 and 2, and their powers
// are exact. isa.Tile.Filter knows them too.
const (
	pointA, squareA = 0.625, pointA * pointA
	pointB, squareB = 1.5, pointB * pointB
)

func filterFor4(g []vec) []vec {
	plusA, minusA := atPair(g, pointA, 2*squareA*(squareA-squareB))
	plusB, minusB := atPair(g, pointB, 2*squareB*(squareB-squareA))
	return []vec{mul.of(g[0], number(1/(squareA*squareB))), plusA, minusA, plusB, minusB, g[2]}
}

func inputFor4(d []vec) []vec {
	outer := func(d []vec) vec { return plusTimes(minusTimes(d[4], squareA+squareB, d[2]), squareA*squareB, d[0]) }
	pair := func(p, otherSquare float64) (plus, minus vec) {
		even, odd := minusTimes(d[4], otherSquare, d[2]), minusTimes(d[3], otherSquare, d[1])
		return plusTimes(even, p, odd), subProduct.into(even, odd, number(p))
	}
	first, last := outer(d), outer(d[1:])
	plusA, minusA := pair(pointA, squareB)
	plusB, minusB := pair(pointB, squareA)
	return []vec{first, plusA, minusA, plusB, minusB, last}
}

func outputFor4(m []vec) []vec {
	evenA, oddA, evenB, oddB := add.of(m[1], m[2]), sub.of(m[1], m[2]), add.of(m[3], m[4]), sub.of(m[3], m[4])
	return []vec{
		add.of(m[0], add.of(evenA, evenB)),
		addProduct.into(mul.of(oddA, number(pointA)), oddB, number(pointB)),
		addProduct.into(mul.of(evenA, number(squareA)), evenB, number(squareB)),
		addProduct.into(addProduct.into(m[5], oddA, number(squareA*pointA)), oddB, number(squareB*pointB)),
	}
}

// square emits a transform down the columns of a square and then along its rows, through the stack.
func (f transform) square(side int, between reg.Register, load func(i, j int) vec, store func(i int, row []vec)) {
	place := func(i, j int) operand.Mem { return at(between).Offset((i*side + j) * vectorSize) }
	line := func(element func(k int) vec) []vec {
		x := make([]vec, side)
		for k := range x {
			x[k] = held(element(k))
		}
		return f(x)
	}
	var rows int
	for j := range side {
		column := line(func(i int) vec { return load(i, j) })
		for i, v := range column {
			build.VMOVUPS(v[0], place(i, j))
		}
		rows = len(column)
	}
	for i := range rows {
		store(i, line(func(j int) vec { return vec{place(i, j)} }))
	}
}

// stackSquare returns aligned room for a square.
func (w winograd) stackSquare() reg.Register {
	room := build.GP64()
	build.LEAQ(build.AllocLocal(((w.side+2)*(w.side+2)+1)*vectorSize).Offset(vectorSize-1), room)
	build.ANDQ(operand.I8(-vectorSize), room)
	return room
}

// scatter returns a store that puts the elements of a square a step apart.
func scatter(c cursor, first, step reg.Register) func(int, []vec) {
	dst := copyOf(first)
	return func(_ int, row []vec) {
		for _, v := range row {
			c.store(dst, v)
			build.ADDQ(step, dst)
		}
	}
}

// transformFilters reads, for each input channel, a panel's row for each of the 9 taps.
func (w winograd) transformFilters() {
	function(fmt.Sprint(w.name, "Filters", w.side), "dst, src *float32, channels, pointStep int", func() {
		dst, src, step, between := param("dst"), param("src"), param("pointStep"), w.stackSquare()
		repeat(param("channels"), func() {
			c := cursor{index: zero(), steps: 1}
			advance(c.index, operand.U8(tileCols), lanes, func() {
				w.filter.square(3, between, func(i, j int) vec { return vec{c.address(src, (3*i+j)*panelVectors)} }, scatter(c, dst, step))
			})
			build.ADDQ(operand.U32(9*panelRow), src)
			build.ADDQ(operand.U8(panelRow), dst)
		})
	})
}

func (w winograd) transformInput() {
	function(fmt.Sprint(w.name, "Input", w.side), "dst *float32, pixels *uintptr, channels, pointStep int", func() {
		dst, pixels, step, between := param("dst"), param("pixels"), param("pointStep"), w.stackSquare()
		eachVector(slot("channels"), 1, func(c cursor) {
			ahead := times(slot("channels"), w.side)
			build.ADDQ(c.index, ahead)
			build.SHLQ(operand.U8(2), ahead)
			w.input.square(w.side+2, between, func(i, j int) vec {
				pixel := copyOf(at(pixels).Offset((i*(w.side+2) + j) * pointerSize))
				if j >= 2 { // The next tile has the other columns from this one.
					build.PREFETCHT0(at(pixel).Idx(ahead, 1))
				}
				return c.read(pixel)
			}, scatter(c, dst, step))
		})
	})
}

// transformOutput reads, for each tile, a panel's row for each point. A tile's place is three words:
// its offset, and its rows and columns within the image. It sets check to NaN if a result is not finite,
// and else to 0: a plain total could overflow, or not, by how many tiles and lanes it had.
func (w winograd) transformOutput() {
	const parameters = "out, src, bias, residual, check *float32, places *int, tiles, cols, pixelStep, rowStep, clamps int, low, high float32"
	function(fmt.Sprint(w.name, "Output", w.side), parameters, func() {
		src, place, between, check, points := param("src"), param("places"), w.stackSquare(), zeros(1), w.side+2
		repeat(param("tiles"), func() {
			eachVector(slot("cols"), 1, func(c cursor) {
				row := copyOf(at(place))
				build.SHLQ(operand.U8(2), row)
				w.output.square(points, between, func(i, j int) vec { return vec{c.address(src, (i*points+j)*panelVectors)} }, func(i int, y []vec) {
					ifAtLeast(at(place).Offset(pointerSize), i+1, func() { w.finishPixels(y, c, row, at(place).Offset(2*pointerSize), check) }, nil)
					build.ADDQ(slot("rowStep"), row)
				})
			})
			build.ADDQ(operand.U32(points*points*panelRow), src)
			build.ADDQ(operand.U8(3*pointerSize), place)
		})
		storeOne(across(add, check), at(param("check")))
	})
}

// finishPixels emits the epilogue for as many of a row's pixels as the image has.
func (w winograd) finishPixels(y []vec, c cursor, row reg.Register, count operand.Op, check vec) {
	here := cursor{steps: 1, mask: c.mask}
	each := func(base string, body func(v vec, pixel reg.Register)) {
		pixel, nextTile := sum(c.start(row), slot(base)), times(slot("pixelStep"), len(y))
		for j, v := range y {
			build.PREFETCHT0(at(pixel).Idx(nextTile, 1))
			ifAtLeast(count, j+1, func() { body(v, pixel) }, nil)
			build.ADDQ(slot("pixelStep"), pixel)
		}
	}
	if w.exact != nil {
		each("out", func(v vec, pixel reg.Register) { here.store(pixel, w.exact(v)) })
		return
	}
	total := y[0]
	for _, v := range y[1:] {
		total = add.of(total, v)
	}
	addProduct.into(check, total, number(0))
	ifNonZero(slot("bias"), func() {
		bias := c.load(param("bias"))
		for _, v := range y {
			add.onto(v, bias)
		}
	})
	ifNonZero(slot("residual"), func() { each("residual", func(v vec, pixel reg.Register) { add.onto(v, here.read(pixel)) }) })
	clampAll(y...)
	each("out", func(v vec, pixel reg.Register) { here.store(pixel, v) })
}
