package main

import (
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// cursor is a place in a row: some vectors. If there is a mask, the last has only those lanes.
type cursor struct {
	index reg.Register // in elements; nil at the start of the row
	first int          // vectors beyond the index
	steps int
	mask  vec
}

// eachVector emits a loop over a row: unrolled, then by single vectors, then a masked rest.
func eachVector(length operand.Op, unroll int, body func(c cursor)) {
	index := zero()
	for _, steps := range slices.Compact([]int{unroll, 1}) {
		limit := copyOf(length)
		build.SUBQ(operand.U8(steps*lanes-1), limit)
		advance(index, limit, steps*lanes, func() { body(cursor{index: index, steps: steps}) })
	}
	rest := copyOf(length)
	build.SUBQ(index, rest)
	ifNonZero(rest, func() { body(cursor{index: index, steps: 1, mask: firstLanes(rest)}) })
}

// overlapping emits a loop over a row of at least one vector, whose last vector ends with the row
// and so needs no mask. It is for a body that may do some elements twice.
func overlapping(length operand.Op, body func(c cursor)) {
	index := zero()
	advance(index, length, lanes, func() {
		last := copyOf(length)
		build.SUBQ(operand.U8(lanes), last)
		build.CMPQ(index, last)
		build.CMOVQGT(last, index)
		body(cursor{index: index, steps: 1})
	})
}

// only returns the cursor of one of the steps.
func (c cursor) only(step int) cursor {
	if !c.masks(step) {
		c.mask = nil
	}
	c.first, c.steps = c.first+step, 1
	return c
}

func (c cursor) masks(step int) bool { return c.mask != nil && step == c.steps-1 }

// start returns a new register with the address of the cursor in a row.
func (c cursor) start(row reg.Register) reg.Register {
	r := build.GP64()
	build.LEAQ(c.address(row, 0), r)
	return r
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
		if v[i] = c.address(row, i); c.masks(i) {
			if v[i] = newVec(1)[0]; wide {
				build.VMOVUPS_Z(c.address(row, i), c.mask[0], v[i])
			} else {
				build.VMASKMOVPS(c.address(row, i), c.mask[0], v[i])
			}
		}
	}
	return v
}

// load is read for a value that is used more than once.
func (c cursor) load(row reg.Register) vec { return held(c.read(row)) }

func (c cursor) store(row reg.Register, v vec) {
	for i := range c.steps {
		switch {
		case !c.masks(i):
			build.VMOVUPS(v[i], c.address(row, i))
		case wide:
			build.VMOVUPS(v[i], c.mask[0], c.address(row, i))
		default:
			storeFirst(v[i], c.mask[0], c.address(row, i))
		}
	}
}

// storeFirst stores the first lanes, which the mask marks, by halves. AVX2's masked store would take
// several times as long.
func storeFirst(v, mask operand.Op, address operand.Mem) {
	marked, to, rest := build.GP64(), build.GP64(), build.XMM()
	build.VMOVMSKPS(mask, marked.As32())
	build.LEAQ(address, to)
	build.VMOVAPS(v.(reg.Vec).AsX(), rest)
	piece := func(count int, store func()) {
		ifBit(marked, count-1, func() {
			store()
			build.ADDQ(operand.U8(count*elementSize), to)
			build.SHRQ(operand.U8(count), marked)
		})
	}
	piece(4, func() {
		build.VMOVUPS(rest, at(to))
		build.VEXTRACTF128(operand.U8(1), v, rest)
	})
	piece(2, func() {
		build.VMOVLPS(rest, at(to))
		build.VMOVHLPS(rest, rest, rest)
	})
	ifBit(marked, 0, func() { build.VMOVSS(rest, at(to)) })
}

// or returns v, with the given value in the lanes that do not exist.
func (c cursor) or(v, absent vec) vec {
	if c.mask == nil {
		return v
	}
	return choose(c.mask, v, absent)
}
