package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["multiply"] = func() { products("multiply", floatArithmetic) }
}

const (
	tileRows    = 6
	tileVectors = 2
	tileCols    = tileVectors * lanes
	panelRow    = tileVectors * vectorSize
	depthUnroll = 4
	pointerSize = 8
	// busySums is how many independent sums keep the multipliers busy.
	busySums = 8
)

// The left operand is a table of addresses if it is indirect, and else the first element.
const productParameters = "left, panel, bias, residual, out *float32, rows, cols, taps, depth, " +
	"indirect, leftStride, tapStep, offset, offsetStep, panelStep, fetchStep, residualStride, stride, " +
	"scales, clamps int, scale, low, high float32"

// product holds what changes from panel to panel, and from tile to tile. The sums need the registers.
type product struct {
	arithmetic
	panel, offset, col, cols operand.Mem // col is in bytes, and cols is what is left
	left, residual, out      operand.Mem
}

func newProduct(a arithmetic) product {
	return product{
		arithmetic: a,
		panel:      local(slot("panel")), offset: local(slot("offset")), col: local(zero()), cols: local(slot("cols")),
		left: local(zero()), residual: local(zero()), out: local(zero()),
	}
}

// overColumns emits the body for so many panels at a time, starting from the first row.
func (p product) overColumns(panels int, body func()) {
	whileAtLeast(p.cols, 1, panels*tileCols, func() {
		build.MOVQ(param("left"), p.left)
		build.MOVQ(sum(slot("residual"), p.col), p.residual)
		build.MOVQ(sum(slot("out"), p.col), p.out)
		body()
		for range panels {
			build.ADDQ(param("panelStep"), p.panel)
		}
		build.ADDQ(param("offsetStep"), p.offset)
		build.ADDQ(operand.U32(panels*panelRow), p.col)
	})
}

// eachPanel emits the usual kernel. It takes each panel through all the rows, and meanwhile fetches
// the next from both its start and its middle, since two streams come from memory faster than one.
func (p product) eachPanel() {
	rows, height := local(zero()), local(zero())
	p.overColumns(1, func() {
		next, half := sum(p.panel, slot("panelStep")), param("panelStep")
		build.SHRQ(operand.U8(1), half)
		fetch := func() {
			build.PREFETCHT1(at(next))
			build.PREFETCHT1(at(next).Idx(half, 1))
			build.ADDQ(slot("fetchStep"), next)
		}
		column := func(vectors int) func() {
			return func() {
				build.MOVQ(param("rows"), rows)
				whileAtLeast(rows, 1, 0, func() {
					build.MOVQ(nextHeight(rows), height)
					build.SUBQ(copyOf(height), rows)
					var from func(rows int)
					from = func(rows int) {
						if rows > 0 {
							ifEqual(height, rows, func() { p.tile(rows, vectors, fetch) }, func() { from(rows - 1) })
						}
					}
					from(tileRows)
				})
			}
		}
		if p.wholePanels {
			column(tileVectors)()
			return
		}
		ifAtLeast(p.cols, lanes+1, column(tileVectors), column(1))
	})
}

// nextHeight returns the rows of the next tile. The last two share theirs evenly, since a tile of
// few rows has too few sums, and takes as long as one that has enough.
func nextHeight(rows operand.Mem) reg.Register {
	height := copyOf(rows)
	ifAtLeast(height, tileRows+busySums/tileVectors, func() { build.MOVQ(operand.U32(tileRows), height) }, func() {
		ifAtLeast(height, tileRows+1, func() { build.SHRQ(operand.U8(1), height) }, nil)
	})
	return height
}

// sideBySide emits the kernel for very few rows and whole panels, which waits only for memory. It
// reads several panels at once, as streams that the processor fetches by itself.
func (p product) sideBySide(rows, panels int) {
	p.overColumns(panels, func() { p.tile(rows, panels*tileVectors, func() {}) })
}

// tile is the sums of a few rows.
type tile []vec

// tile emits one tile, and moves on to the rows below it.
func (p product) tile(rows, vectors int, fetch func()) {
	prefetch := func(_ int, address reg.Register) { build.PREFETCHT0(at(address)) }
	eachRow(rows, p.out, slot("stride"), prefetch)
	ifNonZero(slot("residual"), func() { eachRow(rows, p.residual, slot("residualStride"), prefetch) })
	sums := p.sumTile(rows, vectors, fetch)
	build.ADDQ(times(slot("leftStride"), rows), p.left)
	whole := func() { p.finish(p, sums, cursor{steps: vectors}) }
	if vectors > tileVectors || p.wholePanels {
		whole()
		return
	}
	ifAtLeast(p.cols, vectors*lanes, whole, func() {
		rest := copyOf(p.cols)
		build.ANDQ(operand.U8(lanes-1), rest)
		p.finish(p, sums, cursor{steps: vectors, mask: firstLanes(rest)})
	})
}

// eachRow emits the body for each row from an address on, and returns the address after the last.
func eachRow(rows int, first, stride operand.Op, body func(row int, address reg.Register)) reg.Register {
	address := copyOf(first)
	for row := range rows {
		body(row, address)
		build.ADDQ(stride, address)
	}
	return address
}

// sumTile adds up each element in one order, whatever the tile, so that its bits do not depend on
// what is computed beside it.
func (p product) sumTile(rows, vectors int, fetch func()) tile {
	sums := make(tile, rows)
	for row := range sums {
		sums[row] = zeros(vectors)
	}
	panels := []reg.Register{copyOf(p.panel)}
	for len(panels)*tileVectors < vectors {
		panels = append(panels, sum(panels[len(panels)-1], slot("panelStep")))
	}

	tap, read := copyOf(p.left), p.reader(p)
	repeat(param("taps"), func() {
		pieces, k, limit := piecesAt(tap, rows), copyOf(p.offset), param("depth")
		build.ADDQ(slot("tapStep"), tap)
		accumulate := func(steps int) {
			for step := range steps {
				for i, panel := range panels {
					weights := read(at(panel).Offset(step*p.rowSize), i, min(vectors, tileVectors))
					for row := range sums {
						p.accumulate(sums[row][i*tileVectors:], weights, splat(at(pieces[row]).Idx(k, elementSize).Offset(step*elementSize)))
					}
				}
			}
			for _, panel := range panels {
				build.ADDQ(operand.U32(steps*p.rowSize), panel)
			}
		}
		build.LEAQ(at(limit).Idx(k, 1).Offset(1-depthUnroll), limit)
		advance(k, limit, depthUnroll, func() {
			fetch()
			accumulate(depthUnroll)
		})
		build.ADDQ(operand.U8(depthUnroll-1), limit)
		advance(k, limit, 1, func() { accumulate(1) })
	})
	return sums
}

// piecesAt returns where each row of a tile has its elements for one tap.
func piecesAt(tap reg.Register, rows int) []reg.Register {
	pieces := make([]reg.Register, rows)
	for row := range pieces {
		pieces[row] = build.GP64()
	}
	ifEqual(slot("indirect"), 0, func() {
		build.MOVQ(tap, pieces[0])
		for row := 1; row < rows; row++ {
			build.MOVQ(pieces[row-1], pieces[row])
			build.ADDQ(slot("leftStride"), pieces[row])
		}
	}, func() {
		for row, piece := range pieces {
			build.MOVQ(at(tap).Offset(row*pointerSize), piece)
		}
	})
	return pieces
}

// finishFloats emits the epilogue, and moves out and residual on to the next tile.
func (p product) finishFloats(sums tile, c cursor) {
	ifNonZero(slot("scales"), func() {
		scale := splat(slot("scale"))
		for _, row := range sums {
			mul.into(row, row, scale)
		}
	})
	ifNonZero(slot("bias"), func() {
		bias := sum(slot("bias"), p.col)
		for step := range c.steps {
			addend := c.only(step).load(bias)
			for _, row := range sums {
				add.onto(row[step:], addend)
			}
		}
	})
	ifNonZero(slot("residual"), func() {
		build.MOVQ(eachRow(len(sums), p.residual, slot("residualStride"), func(row int, address reg.Register) {
			add.onto(sums[row], c.read(address))
		}), p.residual)
	})
	clampAll(sums...)
	p.store(sums, c)
}

func (p product) store(sums tile, c cursor) {
	build.MOVQ(eachRow(len(sums), p.out, slot("stride"), func(row int, address reg.Register) { c.store(address, sums[row]) }), p.out)
}

// clampAll applies, in place, as many of the bounds low and high as the parameter clamps says.
func clampAll(values ...vec) {
	bound := func(emit instruction, name string) {
		limit := splat(slot(name))
		for _, v := range values {
			emit.into(v, limit, v)
		}
	}
	ifNonZero(slot("clamps"), func() {
		bound(greater, "low")
		ifEqual(slot("clamps"), 2, func() { bound(lesser, "high") }, nil)
	})
}
