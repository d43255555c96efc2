package x86

import "github.com/plait-runtime/plait/cpu/internal/isa"

func (set) Transpose(dst, src isa.Matrix, rows, cols int) {
	if rows == 0 || cols == 0 {
		return
	}
	_, _ = matrix(dst, cols, rows), matrix(src, rows, cols)
	blocks := func(row, col, count, rowStep, colStep int) {
		transposeBlocks(&dst.Data[col*dst.Stride+row], &src.Data[row*src.Stride+col], count, dst.Stride*elementSize, src.Stride*elementSize,
			(colStep*dst.Stride+rowStep)*elementSize, (rowStep*src.Stride+colStep)*elementSize, min(cols, lanes), min(rows, lanes))
	}
	// Where a side is shorter than a vector and dense, a vector spills into the lines that follow.
	// The last of those are left to plain code.
	var row, col int
	switch {
	case rows >= lanes && cols >= lanes:
		// The last blocks overlap those before them.
		for ; row < rows; row += lanes {
			if blocks(min(row, rows-lanes), 0, cols/lanes, 0, lanes); cols%lanes != 0 {
				blocks(min(row, rows-lanes), cols-lanes, 1, 0, 0)
			}
		}
	case cols >= 2*lanes && dst.Stride == rows:
		col = (cols - (lanes-1)/rows) &^ (lanes - 1)
		blocks(0, 0, col/lanes, 0, lanes)
	case rows >= 2*lanes && src.Stride == cols:
		row = (rows - (lanes-1)/cols) &^ (lanes - 1)
		blocks(0, 0, row/lanes, lanes, 0)
	}
	for ; row < rows; row++ {
		for i, element := range src.Data[row*src.Stride:][col:cols] {
			dst.Data[(col+i)*dst.Stride+row] = element
		}
	}
}
