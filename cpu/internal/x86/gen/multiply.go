package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["multiply"] = func() { products("multiply", floatArithmetic()) }
}

const (
	tileRows    = 6
	tileCols    = 16
	panelRow    = tileCols * elementSize
	depthUnroll = 4
	pointerSize = 8
	// busySums is how many independent sums keep the multipliers busy.
	busySums = 8
)

// The left operand is a table of addresses if it is indirect, and else the first element.
const productParameters = "left, panel, bias, residual, out *float32, rows, cols, taps, depth, " +
	"indirect, leftStride, tapStep, offset, offsetStep, panelStep, fetchStep, residualStride, stride, " +
	"scales, clamps, lift int, scale, low, high float32"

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

// throughRows emits the usual kernel. It takes so many panels through all the rows, and meanwhile fetches
// each of the next from both its start and its middle, since two streams come from memory faster than one.
func (p product) throughRows(panels int) {
	rows, height := local(zero()), local(zero())
	p.overColumns(panels, func() {
		fetch := p.fetcher(panels)
		column := func(vectors int) {
			if p.begin != nil {
				p.begin(p, vectors)
			}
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
		var from func(vectors int)
		from = func(vectors int) {
			if vectors == 1 || p.wholePanels && vectors == panelVectors {
				column(vectors)
			} else {
				ifAtLeast(p.cols, (vectors-1)*lanes+1, func() { column(vectors) }, func() { from(vectors - 1) })
			}
		}
		from(panels * panelVectors)
	})
}

// fetcher returns what fetches a little more of the panels that come next.
func (p product) fetcher(panels int) func() {
	next, half := copyOf(p.panel), param("panelStep")
	for range panels {
		build.ADDQ(slot("panelStep"), next)
	}
	build.SHRQ(operand.U8(1), half)
	if panels == 1 {
		return func() {
			build.PREFETCHT1(at(next))
			build.PREFETCHT1(at(next).Idx(half, 1))
			build.ADDQ(slot("fetchStep"), next)
		}
	}
	streams := []operand.Mem{local(next), local(sum(next, times(half, panels)))} // The panels take the registers.
	return func() {
		for _, stream := range streams {
			build.MOVQ(eachRow(panels, stream, slot("fetchStep"), func(_ int, address reg.Register) { build.PREFETCHT1(at(address)) }), stream)
		}
	}
}

// nextHeight returns the rows of the next tile. The last two share theirs evenly, since a tile of
// few rows has too few sums, and takes as long as one that has enough.
func nextHeight(rows operand.Mem) reg.Register {
	height := copyOf(rows)
	ifAtLeast(height, tileRows+busySums/2, func() { build.MOVQ(operand.U32(tileRows), height) }, func() {
		ifAtLeast(height, tileRows+1, func() { build.SHRQ(operand.U8(1), height) }, nil)
	})
	return height
}

// sideBySide emits the kernel for very few rows and whole panels, which waits only for memory. It
// reads several panels at once, as streams that the processor fetches by itself.
func (p product) sideBySide(rows, panels int) {
	p.wholePanels = true
	p.overColumns(panels, func() { p.tile(rows, panels*panelVectors, func() {}) })
}

// tile is the sums of a few rows.
type tile []vec

// tile emits one tile, and moves on to the rows below it.
func (p product) tile(rows, vectors int, fetch func()) {
	prefetch := func(_ int, address reg.Register) {
		for panel := range max(1, min(vectors, heldVectors())/panelVectors) {
			build.PREFETCHT0(at(address).Offset(panel * panelRow))
		}
	}
	eachRow(rows, p.out, slot("stride"), prefetch)
	ifNonZero(slot("residual"), func() { eachRow(rows, p.residual, slot("residualStride"), prefetch) })
	sums := p.sumTile(rows, vectors, fetch)
	build.ADDQ(times(slot("leftStride"), rows), p.left)
	whole := func() { p.finish(p, sums, cursor{steps: vectors}) }
	masked := func() {
		rest := copyOf(p.cols)
		build.SUBQ(operand.U8((vectors-1)*lanes), rest)
		p.finish(p, sums, cursor{steps: vectors, mask: firstLanes(rest)})
	}
	switch {
	case p.wholePanels:
		whole()
	case wide: // whose masks cost nothing
		masked()
	default:
		ifAtLeast(p.cols, vectors*lanes, whole, masked)
	}
}

// heldVectors returns how many vectors of weights have registers beside a tile's sums.
func heldVectors() int { return lanes / 4 }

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
	for len(panels)*panelVectors < vectors {
		panels = append(panels, sum(panels[len(panels)-1], slot("panelStep")))
	}

	ways := make([]func(pieces []reg.Register, k reg.Register, skipped int), len(p.steps))
	for i, s := range p.steps {
		read := s.reader(p)
		ways[i] = func(pieces []reg.Register, k reg.Register, skipped int) {
			for first := 0; first < vectors; first += heldVectors() {
				var weights vec
				for panel := first / panelVectors; len(weights) < min(heldVectors(), vectors-first); panel++ {
					weights = append(weights, read(at(panels[panel]).Offset(skipped*p.rowSize), panel, min(vectors, panelVectors))...)
				}
				for row := range sums {
					element := at(pieces[row]).Idx(k, elementSize).Offset(skipped * elementSize)
					if wide && vectors == 1 && s.broadcasting != nil {
						s.broadcasting.into(sums[row], weights, vec{element})
					} else {
						s.accumulate(sums[row][first:], weights, s.element(element))
					}
				}
			}
		}
	}
	tap, taps := copyOf(p.left), operand.Op(param("taps"))
	if wide {
		taps = local(taps)
	}
	repeat(taps, func() {
		pieces, k, limit := piecesAt(tap, rows), copyOf(p.offset), param("depth")
		build.ADDQ(slot("tapStep"), tap)
		accumulate := func(way, elements int) {
			for skipped := 0; skipped < elements; skipped += p.steps[way].elements {
				ways[way](pieces, k, skipped)
			}
			for _, panel := range panels {
				build.ADDQ(operand.U32(elements*p.rowSize), panel)
			}
		}
		build.LEAQ(at(limit).Idx(k, 1).Offset(1-depthUnroll), limit)
		advance(k, limit, depthUnroll, func() {
			fetch()
			accumulate(0, depthUnroll)
		})
		before := depthUnroll
		for way, s := range p.steps {
			build.ADDQ(operand.U8(before-s.elements), limit)
			advance(k, limit, s.elements, func() { accumulate(way, s.elements) })
			before = s.elements
		}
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
