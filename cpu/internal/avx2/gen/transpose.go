package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

func init() { families["transpose"] = transpose }

// transpose emits the kernel that turns a row of square blocks of a matrix into a column of them.
func transpose() {
	function("transposeBlocks", "dst, src *float32, blocks, dstStride, srcStride int", func() {
		dst, src, dstStride, srcStride := param("dst"), param("src"), param("dstStride"), param("srcStride")
		repeat(param("blocks"), func() {
			block, row := newVec(lanes), copyOf(src)
			for _, v := range block {
				build.VMOVUPS(at(row), v)
				build.ADDQ(srcStride, row)
			}
			// Each round swaps one bit of the row's number with one of the column's.
			block = exchange(block, 1, build.VUNPCKLPS, build.VUNPCKHPS)
			block = exchange(block, 2, build.VUNPCKLPD, build.VUNPCKHPD)
			block = exchange(block, 4, halves(0x20), halves(0x31))
			for _, i := range []int{0, 2, 1, 3, 4, 6, 5, 7} {
				build.VMOVUPS(block[i], at(dst))
				build.ADDQ(dstStride, dst)
			}
			build.ADDQ(operand.U8(vectorSize), src)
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
