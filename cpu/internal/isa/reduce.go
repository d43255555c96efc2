package isa

// Reductions is the microkernels that make one figure of many elements. Of none, they make the identity.
type Reductions interface {
	// ReduceRows sets each element of dst to the reduction of a row, times the scale.
	ReduceRows(r Reduction, dst []float32, src Matrix, cols int, scale float32)
	// ReduceColumns does the same for each column.
	ReduceColumns(r Reduction, dst []float32, src Matrix, rows int, scale float32)
}

// Reduction names a reduction. Each gives NaN if an element is NaN.
type Reduction int

// The reductions.
const (
	Sum Reduction = iota
	SumSquares
	Greatest
	Least
)
