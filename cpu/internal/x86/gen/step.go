package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["step"] = func() {
		multiplyStep()
		for _, f := range formats {
			if f.size < elementSize {
				weighStep(f)
			}
		}
	}
}

// multiplyStep emits the product of one row of levels. It takes as many vectors of sums at a time as it can.
func multiplyStep() {
	function("multiplyStep", "sums, row, panels *float32, vectors, depth int", func() {
		out, row, panel, left := param("sums"), param("row"), param("panels"), param("vectors")
		rowSize := times(slot("depth"), elementSize)
		const perPair = codeRow / elementSize // bytes of a panel for each of the row
		for _, vectors := range []int{8, 4, 2, 1} {
			whileAtLeast(left, vectors, vectors, func() {
				var panels []reg.Register
				for range (vectors + 1) / panelVectors {
					panels = append(panels, copyOf(panel))
					build.LEAQ(at(panel).Idx(rowSize, perPair), panel)
				}
				sums, k := zeros(vectors), zero()
				for _, pairs := range []int{depthUnroll, 1} {
					limit := copyOf(rowSize)
					build.SUBQ(operand.U8((pairs-1)*elementSize), limit)
					advance(k, limit, pairs*elementSize, func() {
						for step := range pairs {
							pair := splat(at(row).Idx(k, 1).Offset(step * elementSize))
							for i, start := range panels {
								weights := widened(at(start).Idx(k, perPair).Offset(step*elementSize*perPair), min(vectors, panelVectors))
								addInts.onto(sums[i*panelVectors:], pairProducts.of(weights, pair))
							}
						}
					})
				}
				cursor{steps: vectors}.store(out, sums)
				build.ADDQ(operand.U32(vectors*vectorSize), out)
			})
		}
	})
}

// weighStep emits the depthwise convolution of one window of integers.
func weighStep(f *format) {
	function("weighStepOf"+f.name, "sums, weights *float32, src *byte, channels, taps int, addend int32", func() {
		out, channels, addend, col := param("sums"), param("channels"), splat(slot("addend")), zero()
		src, weights := param("src"), param("weights")
		for _, vectors := range []int{4, 1} {
			limit := copyOf(channels)
			build.SUBQ(operand.U8(vectors*lanes-1), limit)
			advance(col, limit, vectors*lanes, func() {
				sums, place := zeros(vectors), copyOf(col)
				repeat(param("taps"), func() {
					levels := addInts.of(f.read(src, piece{col: place, count: vectors * lanes}), addend)
					addProduct.into(sums, apply(levels, toFloats), cursor{index: place, steps: vectors}.read(weights))
					build.ADDQ(channels, place)
				})
				cursor{index: col, steps: vectors}.store(out, sums)
			})
		}
	})
}
