// Package isa says which float32 microkernels an instruction set must offer the CPU back end.
//
// It is implementation, not public API.
package isa

import "math"

// Set is the microkernels for one instruction set. They touch no memory outside their operands.
//
// Go cannot preempt assembly, so a caller keeps each call short: well under a millisecond.
type Set interface {
	Name() string
	// Multiply computes a strip of a matrix product.
	Multiply(s Strip)
	// Slide computes a run of pixels of a depthwise convolution or a pool.
	Slide(r Run)
	// Transpose sets dst to the transpose of src. The rows and columns are those of src.
	Transpose(dst, src Matrix, rows, cols int)
	// Map applies a function to each element. The operands are the same, or do not overlap.
	Map(f Function, dst, src Matrix, rows, cols int)
	// Combine applies an operator to each pair of elements. Of a and b, one may be Repeated.
	Combine(op Operator, dst, a, b Matrix, rows, cols int)
	// Softmax normalizes each row of the given length.
	Softmax(dst, src []float32, length int)
	// Normalize scales each row, of the length of n.Scale, to a mean square of 1.
	Normalize(dst, src []float32, n Norm)
}

// Matrix is rows of elements, Stride apart.
type Matrix struct {
	Data   []float32
	Stride int
	// Repeated says that each row is its first element, over and over.
	Repeated bool
}

// A tile is the part of a product that stays in registers while its sums run.
const (
	TileRows = 6
	TileCols = 16
)

// Strip is a column of tiles of Out = clamp(Scale·A·B + Bias + Residual).
//
// A row of A is Taps pieces of Depth elements, each reached through a pointer. So one kernel
// serves products, where there is one piece, and convolutions, where there is one for each place
// in the window.
type Strip struct {
	Rows, Cols  int // Cols is at most TileCols
	Taps, Depth int
	// Table holds the address of each piece of A, by tile, tap, and row of the tile.
	// The caller keeps what it points to alive, and in bounds.
	Table []uintptr
	// Panel holds B: Taps·Depth rows of TileCols.
	Panel []float32
	// Next is the panel that follows, which is fetched into the cache meanwhile. It may be empty.
	Next []float32

	Scale    float32
	Bias     []float32 // one for each column, or none
	Residual []float32 // laid out as Out and perhaps the same, or none
	Clamp    Range
	Out      Matrix
}

// Range is the bounds of a clamp, which lets NaN through.
type Range struct{ Min, Max float32 }

// Unbounded is the range that changes nothing.
var Unbounded = Range{float32(math.Inf(-1)), float32(math.Inf(1))}

// Fold is what a window makes of the pixels under it.
type Fold int

// The folds.
const (
	WeightedSum Fold = iota // clamp(Σ pixel·weight + bias)
	ScaledSum               // Σ pixel, times the scale
	Maximum
)

// Run is neighbouring output pixels of a channels-last image, whose windows have the same taps
// within the input. All steps count elements.
type Run struct {
	Fold             Fold
	Pixels, Channels int
	TapRows, TapCols int // either may be 0

	In               []float32 // from the first tap of the first pixel
	PixelStep        int       // from one window to the next
	RowStep, ColStep int       // from one tap to the next

	Out           Matrix    // a row for each pixel
	Weights       []float32 // from the first tap; those of a row of taps are Out.Stride apart
	WeightRowStep int
	Bias          []float32
	Clamp         Range
	Scale         float32
}

// Function is a function of one element, with its parameters.
type Function struct {
	Kind Kind
	A, B float32
}

// Kind names a function.
type Kind int

// The functions.
const (
	Copy        Kind = iota
	Clamp            // between A and B
	LeakyRelu        // of slope A
	HardSigmoid      // of A·x + B
	HardSwish
	Sigmoid
	Swish // x·sigmoid(A·x)
	Tanh
	Gelu
	GeluTanh
	Exp
	Sqrt
	Reciprocal
	Neg
	Abs
)

// Operator is an operator of two elements.
type Operator int

// The operators.
const (
	Add Operator = iota
	Sub
	Mul
	Div
)

// Norm is the parameters of a normalization.
type Norm struct {
	Scale, Bias []float32 // Bias may be empty
	Epsilon     float32
	Center      bool // subtract the mean first
}
