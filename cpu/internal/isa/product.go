package isa

// Products is the microkernels of matrix products.
type Products interface {
	// Multiply computes a block of a product. Its bits do not depend on how the product is cut.
	Multiply(p Product)
	// DotRows sets each element of dst to the product of x and a row of the matrix.
	DotRows(dst, x []float32, matrix Matrix)
	// WeighRows sets dst to the sum of the rows of the matrix, each times its element of x.
	WeighRows(dst, x []float32, matrix Matrix)
}

// A tile is the part of a product that stays in registers while its sums run.
const (
	TileRows = 6
	TileCols = 16
)

// A product of at most FewRows rows reads up to PanelGroup panels side by side.
const (
	FewRows    = 3
	PanelGroup = 4
)

// Product is Out = clamp(Scale·Left·Right + Bias + Residual).
type Product struct {
	Rows, Cols int
	Left       Left
	Right      Panels

	Scale    float32
	Bias     []float32 // one for each column, or none
	Residual Matrix    // which may be Out, or have no data
	Clamp    Range
	Out      Matrix
}

// Left is the left operand of a product. Each row is Taps pieces of Depth elements, so one kernel
// serves products, where there is one piece, and convolutions, where there is one for each place in
// the window.
type Left struct {
	Taps, Depth int
	// Table, unless it is nil, holds the address of each piece, by tap and then row.
	// The caller keeps what it points to alive, and in bounds.
	Table []uintptr
	// Otherwise the pieces of a row lie TapStep apart.
	Data            []float32
	Stride, TapStep int
	// Offset moves every piece, and OffsetStep moves them further from each panel to the next.
	Offset, OffsetStep int
}

// Dense returns the left operand that is a plain matrix.
func Dense(m Matrix, depth int) Left {
	return Left{Taps: min(depth, 1), Depth: depth, Data: m.Data, Stride: m.Stride}
}

// Panels is the right operand of a product, as strips of TileCols columns that lie Step apart.
// Each is fetched into the cache during the one before.
type Panels struct {
	Data []float32
	Step int
}
