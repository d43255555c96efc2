package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// cursor is a place in a row: some vectors, of which only the masked lanes exist if there is a mask.
type cursor struct {
	index reg.Register // in elements; nil at the start of the row
	first int          // vectors beyond the index
	steps int
	mask  vec
}

// eachVector emits a loop over a row: unrolled, then by single vectors, then a masked rest.
func eachVector(length operand.Op, unroll int, body func(c cursor)) {
	index := zero()
	for _, steps := range []int{unroll, 1} {
		limit := copyOf(length)
		build.SUBQ(operand.U8(steps*lanes-1), limit)
		advance(index, limit, steps*lanes, func() { body(cursor{index: index, steps: steps}) })
	}
	rest := copyOf(length)
	build.SUBQ(index, rest)
	ifNonZero(rest, func() { body(cursor{index: index, steps: 1, mask: firstLanes(rest)}) })
}

// only returns the cursor of one of the steps.
func (c cursor) only(step int) cursor {
	c.first, c.steps = step, 1
	if c.mask != nil {
		c.mask = c.mask[step:]
	}
	return c
}

func (c cursor) address(row reg.Register, step int) operand.Mem {
	address := at(row).Offset((c.first + step) * vectorSize)
	if c.index != nil {
		address = address.Idx(c.index, elementSize)
	}
	return address
}

// read returns the elements of a row, which may be left in memory. Masked lanes are 0.
func (c cursor) read(row reg.Register) vec {
	v := make(vec, c.steps)
	for i := range v {
		if v[i] = c.address(row, i); c.mask != nil {
			v[i] = build.YMM()
			build.VMASKMOVPS(c.address(row, i), c.mask[i], v[i])
		}
	}
	return v
}

// load is read for a value that is used more than once.
func (c cursor) load(row reg.Register) vec { return held(c.read(row)) }

func (c cursor) store(row reg.Register, v vec) {
	for i := range c.steps {
		if c.mask != nil {
			build.VMASKMOVPS(v[i], c.mask[i], c.address(row, i))
		} else {
			build.VMOVUPS(v[i], c.address(row, i))
		}
	}
}

// or returns v, with the given value in the lanes that do not exist.
func (c cursor) or(v, absent vec) vec {
	if c.mask == nil {
		return v
	}
	return choose(c.mask, v, absent)
}
