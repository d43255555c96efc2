package x86

import "github.com/plait-runtime/plait/cpu/internal/isa"

var reduceByKind = [...]struct {
	rows, columns func(dst, src *float32, rows, cols, stride int, scale float32)
}{
	isa.Sum: {sumOfRows, sumOfColumns}, isa.SumSquares: {sumSquaresOfRows, sumSquaresOfColumns},
	isa.Greatest: {greatestOfRows, greatestOfColumns}, isa.Least: {leastOfRows, leastOfColumns},
}

func (set) ReduceRows(r isa.Reduction, dst []float32, src isa.Matrix, cols int, scale float32) {
	reduceByKind[r].rows(first(dst, 0), matrix(src, len(dst), cols), len(dst), cols, src.Stride*elementSize, scale)
}

func (set) ReduceColumns(r isa.Reduction, dst []float32, src isa.Matrix, rows int, scale float32) {
	reduceByKind[r].columns(first(dst, 0), matrix(src, rows, len(dst)), rows, len(dst), src.Stride*elementSize, scale)
}
