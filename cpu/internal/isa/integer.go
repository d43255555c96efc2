package isa

// Integers is the microkernels of 8-bit models. They work on levels: codes less their zero point, as
// int16. A pair of levels is as large as a float32, and takes its place in a Left or a Matrix.
type Integers interface {
	// MultiplyLevels computes a block of an integer product exactly, but that a sum wraps at 32 bits.
	MultiplyLevels(p LevelProduct)
	// Convert takes elements from one format to another. The operands are the same, or do not overlap.
	Convert(c Conversion)
	// Extremes returns the range of the elements and 0. Its bounds are NaN if an element is.
	Extremes(x []float32) Range
}

// LevelProduct is Sums = Left·(Right - Zeros), where the depth counts pairs.
type LevelProduct struct {
	Rows, Cols int
	Left       Left
	// Right has a pair of int8 for each column, so a row of a panel is CodeRow elements of its data.
	Right Panels
	Zeros []float32 // a pair of int16 for each column of whole panels, or none
	Sums  Matrix    // of int32
}

// CodeRow is the size of a row of a panel of int8.
const CodeRow = TileCols / 2

// Format is the type of some Elements.
type Format int

// The formats.
const (
	Float Format = iota
	Int32
	Int16
	Int8
	Uint8
	Whole // floats that hold integers, which are only read
)

// Size returns the bytes of an element.
func (f Format) Size() int {
	return [...]int{Float: 4, Int32: 4, Int16: 2, Int8: 1, Uint8: 1, Whole: 4}[f]
}

// Elements is rows of elements, Stride elements apart.
type Elements struct {
	Format Format
	Data   []byte
	Stride int
}

// Coding says that an integer stands for (integer - Zero)·Scale, and that its level lies within Levels.
type Coding struct {
	Zero   int32
	Scale  float32
	Levels Range
}

// Conversion is a DequantizeLinear, a QuantizeLinear, or one after the other, to the last bit.
// Floats need no coding.
type Conversion struct {
	Rows, Cols int
	Dst, Src   Elements
	To, From   Coding
	Unscaled   bool // between integers, only the zero point changes
	// Addends take the place of -From.Zero, and Scales of From.Scale. Each has one element for each
	// column, or none.
	Addends []int32
	Scales  []float32
}
