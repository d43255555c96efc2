package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["dot"] = func() {
		dotRows()
		weighRows()
	}
}

// dotRows emits the product of a matrix and a vector, four rows at a time and then one.
func dotRows() {
	function("dotRows", "dst, x, matrix *float32, rows, cols, stride int", func() {
		dst, x, matrix, rows := param("dst"), param("x"), param("matrix"), param("rows")
		for _, together := range []int{4, 1} {
			whileAtLeast(rows, together, together, func() {
				sums, starts := zeros(together), make([]reg.Register, together)
				for i := range starts {
					starts[i] = copyOf(matrix)
					build.ADDQ(slot("stride"), matrix)
				}
				eachVector(slot("cols"), 1, func(c cursor) {
					factor := c.load(x)
					for i, row := range starts {
						addProduct.into(sums[i:], factor, c.read(row))
					}
				})
				for i := range sums {
					storeOne(across(add, sums[i:i+1]), at(dst).Offset(i*elementSize))
				}
				build.ADDQ(operand.U8(together*elementSize), dst)
			})
		}
	})
}

// weighRows emits the product of a vector and a matrix.
func weighRows() {
	function("weighRows", "dst, x, matrix *float32, rows, cols, stride int", func() {
		dst, stride := param("dst"), param("stride")
		eachVector(slot("cols"), busySums, func(c cursor) {
			sums, x, row := zeros(c.steps), param("x"), param("matrix")
			repeat(param("rows"), func() {
				addProduct.into(sums, splat(at(x)), c.read(row))
				build.ADDQ(operand.U8(elementSize), x)
				build.ADDQ(stride, row)
			})
			c.store(dst, sums)
		})
	})
}
