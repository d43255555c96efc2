package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	inBothWidths("depthwise", func() {
		for _, taps := range []int{3, 5, 7} {
			depthwise(taps, 1)
			depthwise(taps, 2)
		}
	})
}

// depthwise emits the kernel for a row of a depthwise convolution, whose window is so many taps
// wide. It takes several pixels at a time, so that each input is loaded once for all that it meets.
//
// The first window starts at the given column of the input, which may lie in the padding.
func depthwise(taps, stride int) {
	const parameters = "out, in, weights, bias *float32, pixels, channels, tapRows, column, width, pixelStep, rowStep, clamps int, low, high float32"
	const together = busySums
	span := (together-1)*stride + taps
	function(fmt.Sprintf("depthwise%dBy%d", taps, stride), parameters, func() {
		pixels, column, pixelStep := param("pixels"), param("column"), param("pixelStep")
		out := local(slot("out"))
		whileAtLeast(pixels, 1, together, func() {
			present, first := columnsWithin(column, span), copyOf(column)
			build.IMULQ(pixelStep, first)
			build.ADDQ(slot("in"), first)
			group := func(ifPresent func(j int, body func())) func() {
				return func() {
					overlapping(slot("channels"), func(c cursor) {
						sums := fill(c.load(param("bias")), together)
						row, weights := c.start(first), c.start(param("weights"))
						repeat(param("tapRows"), func() {
							addTapRow(sums, copyOf(row), weights, pixelStep, taps, stride, ifPresent)
							build.ADDQ(slot("rowStep"), row)
						})
						clampAll(sums)
						storePixels(sums, c.start(copyOf(out)), pixels, pixelStep)
					})
				}
			}
			ifEqual(present, 1<<span-1,
				group(func(_ int, body func()) { body() }),
				group(func(j int, body func()) { ifBit(present, j, body) }))
			build.ADDQ(operand.U8(together*stride), column)
			build.ADDQ(times(pixelStep, together), out)
		})
	})
}

// columnsWithin returns a bit for each of the columns from the given one on that the input has.
func columnsWithin(column reg.Register, span int) reg.Register {
	lowBits := func(count reg.Register) reg.Register {
		most, mask := copyOf(operand.U32(span)), copyOf(operand.U32(0))
		build.CMPQ(count, most)
		build.CMOVQGT(most, count)
		build.CMPQ(count, mask)
		build.CMOVQLT(mask, count)
		build.BTSQ(count, mask)
		build.DECQ(mask)
		return mask
	}
	before, upToEnd := copyOf(column), param("width")
	build.NEGQ(before)
	build.SUBQ(column, upToEnd)
	present := lowBits(upToEnd)
	build.XORQ(lowBits(before), present)
	return present
}

// addTapRow adds one row of the window to the sums, and moves the weights on to the next.
func addTapRow(sums vec, pixel, weights, pixelStep reg.Register, taps, stride int, ifPresent func(j int, body func())) {
	w := newVec(taps)
	for _, tap := range w {
		build.VMOVUPS(at(weights), tap)
		build.ADDQ(pixelStep, weights)
	}
	for j := range (len(sums)-1)*stride + taps {
		ifPresent(j, func() {
			x := held(vec{at(pixel)})
			for i := range sums {
				if tap := j - i*stride; tap >= 0 && tap < taps {
					addProduct.into(sums[i:], x, w[tap:tap+1])
				}
			}
		})
		build.ADDQ(pixelStep, pixel)
	}
}

// storePixels stores the sums, or as many of them as there are pixels left.
func storePixels(sums vec, out, pixels, pixelStep reg.Register) {
	done := newLabel("stored")
	for i, sum := range sums {
		if i > 0 {
			build.CMPQ(pixels, operand.U8(i))
			build.JEQ(done)
			build.ADDQ(pixelStep, out)
		}
		build.VMOVUPS(sum, at(out))
	}
	build.Label(string(done))
}
