package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["lowbit"] = func() {
		for _, width := range []int{2, 4, 8} {
			unpackCodes(width)
			for rows := 1; rows <= 3; rows++ {
				multiplyCodes(width, rows)
			}
		}
	}
}

const (
	codeParameters = "out, left, codes, scales, zeros *float32, panels, blocks, blockWords, zeroStep, leftStride, stride int"
	wordBits       = 8 * elementSize
	// fetchAhead is enough bytes to cover the time that memory takes.
	fetchAhead = 2048
)

// codeReader goes through panels of codes of some width in bits.
type codeReader struct {
	width                int
	codes, scales, zeros reg.Register
}

func newCodeReader(width int) codeReader {
	return codeReader{width, param("codes"), param("scales"), param("zeros")}
}

var wholeRow = cursor{steps: panelVectors}

// eachBlock emits the body for each block of a panel.
func (r codeReader) eachBlock(body func(scales vec)) {
	repeat(param("blocks"), func() {
		build.PREFETCHT0(at(r.scales).Offset(fetchAhead / 4))
		body(wholeRow.read(r.scales))
		build.ADDQ(operand.U8(panelRow), r.scales)
		build.ADDQ(slot("zeroStep"), r.zeros)
	})
}

// eachWord emits a loop over a block. It gives the body each row of codes, less their zero points,
// and moves a pointer on by so many bytes for each.
func (r codeReader) eachWord(pointer reg.Register, step int, body func(place int, levels vec)) {
	zeroPoints, count := wholeRow.load(r.zeros), wordBits/r.width
	repeat(param("blockWords"), func() {
		build.PREFETCHT0(at(r.codes).Offset(fetchAhead))
		words := wholeRow.load(r.codes)
		for place := range count {
			shift := place * r.width
			if place == count-1 {
				body(place, sub.of(apply(apply(words, func(x, y operand.Op) { build.VPSRLD(operand.U8(shift), x, y) }), toFloats), zeroPoints))
				continue
			}
			// A code is converted where it lies in its word, and the subtraction scales it down.
			levels := apply(and.of(held(bits(uint32(1<<r.width-1)<<shift)), words), toFloats)
			body(place, instruction(build.VFMSUB213PS).into(levels, number(math.Ldexp(1, -shift)), zeroPoints))
		}
		build.ADDQ(operand.U8(panelRow), r.codes)
		build.ADDQ(operand.U32(count*step), pointer)
	})
}

func unpackCodes(width int) {
	function(fmt.Sprint("unpackBits", width), codeParameters, func() {
		r, out := newCodeReader(width), param("out")
		r.eachBlock(func(scales vec) {
			scales = held(scales)
			r.eachWord(out, panelRow, func(place int, levels vec) {
				cursor{first: place * panelVectors, steps: panelVectors}.store(out, mul.of(levels, scales))
			})
		})
	})
}

// multiplyCodes emits the product of very few rows, which scales the sums of a block and not its weights.
func multiplyCodes(width, rows int) {
	sets := 1 + 1/rows // One row alone has too few sums to hide their latency.
	function(fmt.Sprintf("multiplyBits%dRows%d", width, rows), codeParameters, func() {
		r, out, leftStride := newCodeReader(width), param("out"), param("leftStride")
		repeat(param("panels"), func() {
			eachRow(rows, out, slot("stride"), func(_ int, address reg.Register) { wholeRow.store(address, zeros(panelVectors)) })
			left := param("left")
			r.eachBlock(func(scales vec) {
				sums := make(tile, rows*sets)
				for i := range sums {
					sums[i] = zeros(panelVectors)
				}
				r.eachWord(left, elementSize, func(place int, levels vec) {
					for row := range rows {
						element := at(left).Offset(place * elementSize)
						if row > 0 {
							element = element.Idx(leftStride, uint8(row))
						}
						addProduct.into(sums[row*sets+place%sets], levels, splat(element))
					}
				})
				eachRow(rows, out, slot("stride"), func(row int, address reg.Register) {
					for _, other := range sums[row*sets+1 : (row+1)*sets] {
						add.onto(sums[row*sets], other)
					}
					wholeRow.store(address, addProduct.into(wholeRow.load(address), sums[row*sets], scales))
				})
			})
			build.ADDQ(operand.U8(panelRow), out)
		})
	})
}
