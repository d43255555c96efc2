package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() { families["transpose"] = transpose }

// transpose emits the kernel that turns some square blocks of a matrix, which lie the steps apart.
// Of each it loads and stores only so many rows.
func transpose() {
	function("transposeBlocks", "dst, src *float32, blocks, dstStride, srcStride, dstStep, srcStep, stores, loads int", func() {
		dst, src, dstStride, srcStride := param("dst"), param("src"), param("dstStride"), param("srcStride")
		eachUpTo := func(count string, first, stride reg.Register, body func(i int, row reg.Register)) {
			row, done := copyOf(first), newLabel("done")
			for i := range lanes {
				body(i, row)
				build.CMPQ(slot(count), operand.U8(i+1))
				build.JEQ(done)
				build.ADDQ(stride, row)
			}
			build.Label(string(done))
		}
		repeat(param("blocks"), func() {
			block := zeros(lanes)
			eachUpTo("loads", src, srcStride, func(i int, row reg.Register) { build.VMOVUPS(at(row), block[i]) })
			// Each round swaps one bit of the row's number with one of the column's.
			turned := exchange(block, 1, build.VUNPCKLPS, build.VUNPCKHPS)
			turned = exchange(turned, 2, build.VUNPCKLPD, build.VUNPCKHPD)
			turned = exchange(turned, 4, halves(0x20), halves(0x31))
			eachUpTo("stores", dst, dstStride, func(i int, row reg.Register) { build.VMOVUPS(turned[[]int{0, 2, 1, 3, 4, 6, 5, 7}[i]], at(row)) })
			build.ADDQ(slot("srcStep"), src)
			build.ADDQ(slot("dstStep"), dst)
		})
	})
}

// exchange interleaves each pair of rows that are the given distance apart.
func exchange(rows vec, distance int, low, high instruction) vec {
	result := make(vec, len(rows))
	for i := range rows {
		if j := i + distance; i&distance == 0 {
			result[i], result[j] = low.of(rows[i:i+1], rows[j:j+1])[0], high.of(rows[i:i+1], rows[j:j+1])[0]
		}
	}
	return result
}

func halves(selector uint8) instruction {
	return func(operands ...operand.Op) {
		build.VPERM2F128(operand.U8(selector), operands[0], operands[1], operands[2])
	}
}
