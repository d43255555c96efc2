package x86

import (
	"slices"

	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// lowBits holds, by the width of codes, the kernel that unpacks them and then those for few rows.
var lowBits = [...][1 + isa.FewRows]func(out, left, codes, scales, zeros *float32, panels, blocks, blockWords, zeroStep, leftStride, stride int){
	2: {unpackBits2, multiplyBits2Rows1, multiplyBits2Rows2, multiplyBits2Rows3},
	4: {unpackBits4, multiplyBits4Rows1, multiplyBits4Rows2, multiplyBits4Rows3},
	8: {unpackBits8, multiplyBits8Rows1, multiplyBits8Rows2, multiplyBits8Rows3},
}

// middleCodes holds, likewise, a panel's row of the default zero point.
var middleCodes = func() (rows [len(lowBits)][]float32) {
	for bits := range rows {
		rows[bits] = slices.Repeat([]float32{float32(int(1) << bits / 2)}, isa.TileCols)
	}
	return rows
}()

func (set) UnpackPanel(dst []float32, w isa.CodePanels) {
	readCodes(first(dst, w.Depth()*isa.TileCols), nil, 0, 1, &w, 0, 0)
}

func (set) MultiplyCodes(out, left isa.Matrix, rows, panels int, w isa.CodePanels) {
	readCodes(matrix(out, rows, panels*isa.TileCols), matrix(left, rows, w.Depth()), rows, panels, &w, left.Stride, out.Stride)
}

func readCodes(out, left *float32, rows, panels int, w *isa.CodePanels, leftStride, stride int) {
	count, zeros, zeroStep := panels*w.Blocks*isa.TileCols, &middleCodes[w.Bits][0], 0
	if len(w.Zeros) > 0 {
		zeros, zeroStep = first(w.Zeros, count), isa.TileCols*elementSize
	}
	lowBits[w.Bits][rows](out, left, first(w.Codes, count*w.BlockWords), first(w.Scales, count), zeros,
		panels, w.Blocks, w.BlockWords, zeroStep, leftStride*elementSize, stride*elementSize)
}
