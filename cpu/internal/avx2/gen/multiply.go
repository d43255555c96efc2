package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	tileRows    = 6
	tileVectors = 2
	tileCols    = tileVectors * lanes
	panelRow    = tileVectors * vectorSize
	depthUnroll = 4
	pointerSize = 8
)

// tile is the sums of a few rows by tileCols columns.
type tile []vec

func newTile(rows int) tile {
	t := make(tile, rows)
	for row := range t {
		t[row] = newVec(tileVectors)
		for _, sum := range t[row] {
			build.VXORPS(sum, sum, sum)
		}
	}
	return t
}

// multiply emits the kernel for a column of tiles that have the given number of rows.
func multiply(rows int) {
	const parameters = "table *uintptr, panel, next, bias, residual, out *float32, " +
		"tiles, taps, depth, cols, stride, nextStep, clamps int, scale, low, high float32"
	function(fmt.Sprint("multiply", rows), parameters, func() {
		table, next, nextStep := param("table"), param("next"), param("nextStep")
		out, residual := local("out"), local("residual")
		repeat(local("tiles"), func() {
			prefetchRows(rows, out)
			ifNonZero(residual, func() { prefetchRows(rows, residual) })
			sums := sumTile(rows, table, func() {
				build.PREFETCHT1(at(next))
				build.PREFETCHT1(at(next).Idx(nextStep, 1))
				build.LEAQ(at(next).Idx(nextStep, 2), next)
			})
			ifEqual(slot("cols"), tileCols,
				func() { finishTile(sums, cursor{steps: tileVectors}, out, residual) },
				func() { finishTile(sums, cursor{steps: tileVectors, mask: columnMask()}, out, residual) })
		})
	})
}

// local returns a copy of a parameter on the stack, for one that changes and has no register.
func local(name string) operand.Mem {
	place := build.AllocLocal(pointerSize)
	build.MOVQ(param(name), place)
	return place
}

// eachRow emits the body for each row from an address on, and returns the address after the last.
func eachRow(rows int, first operand.Op, body func(row int, address reg.Register)) reg.Register {
	address := copyOf(first)
	for row := range rows {
		body(row, address)
		build.ADDQ(slot("stride"), address)
	}
	return address
}

func prefetchRows(rows int, first operand.Op) {
	eachRow(rows, first, func(_ int, address reg.Register) { build.PREFETCHT0(at(address)) })
}

// sumTile emits the sums of one tile, and moves the table on to the next.
func sumTile(rows int, table reg.Register, prefetch func()) tile {
	// Few rows have too few sums to keep the multipliers busy, so they take turns among several sets.
	sets := make([]tile, max(1, depthUnroll/rows))
	for i := range sets {
		sets[i] = newTile(rows)
	}

	panel, unrolled := param("panel"), param("depth")
	build.ANDQ(operand.I8(-depthUnroll), unrolled)
	repeat(param("taps"), func() {
		pieces := make([]reg.Register, rows)
		for row := range pieces {
			pieces[row] = copyOf(at(table).Offset(row * pointerSize))
		}
		build.ADDQ(operand.U8(tileRows*pointerSize), table)
		k := zero()
		accumulate := func(steps int) {
			for step := range steps {
				weights := held(vec{at(panel).Offset(step * panelRow), at(panel).Offset(step*panelRow + vectorSize)})
				for row, sums := range sets[step%len(sets)] {
					addProduct.into(sums, weights, splat(at(pieces[row]).Idx(k, elementSize).Offset(step*elementSize)))
				}
			}
			build.ADDQ(operand.U32(steps*panelRow), panel)
		}
		advance(k, unrolled, depthUnroll, func() {
			prefetch()
			accumulate(depthUnroll)
		})
		advance(k, slot("depth"), 1, func() { accumulate(1) })
	})

	for _, set := range sets[1:] {
		for row, sums := range set {
			add.onto(sets[0][row], sums)
		}
	}
	return sets[0]
}

// columnMask returns the masks of the columns of a tile at the edge of the product.
func columnMask() vec {
	var mask vec
	cols := param("cols")
	for range tileVectors {
		mask = append(mask, firstLanes(cols)...)
		build.SUBQ(operand.U8(lanes), cols)
	}
	return mask
}

// finishTile emits the epilogue, and moves out and residual on to the next tile.
func finishTile(sums tile, c cursor, out, residual operand.Mem) {
	// A whole tile leaves four registers free, and the masks take two of those.
	scale, bias := splat(slot("scale")), param("bias")
	for step := range c.steps {
		addend := held(c.only(step).read(bias))
		for _, row := range sums {
			timesPlus.into(row[step:step+1], scale, addend)
		}
	}
	ifNonZero(residual, func() {
		build.MOVQ(eachRow(len(sums), residual, func(row int, address reg.Register) {
			add.onto(sums[row], c.read(address))
		}), residual)
	})
	ifNonZero(slot("clamps"), func() {
		low, high := splat(slot("low")), splat(slot("high"))
		for _, row := range sums {
			lesser.into(row, high, greater.into(row, low, row))
		}
	})
	build.MOVQ(eachRow(len(sums), out, func(row int, address reg.Register) { c.store(address, sums[row]) }), out)
}
