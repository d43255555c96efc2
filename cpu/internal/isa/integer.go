package isa

// Integers is the microkernels of 8-bit models. They work on levels: codes less their zero point, as
// int16. A pair of levels is as large as a float32, and takes its place in a Left or a Matrix.
type Integers interface {
	// MultiplyLevels computes a block of an integer product exactly, but that a sum wraps at 32 bits.
	MultiplyLevels(p LevelProduct)
	// NarrowsLevels reports whether MultiplyLevels itself multiplies them as bytes, where the weights
	// have no zero points. It is then twice as fast, has no use for PackBytes, and has no tiles of 2 on levels.
	NarrowsLevels() bool
	// PackBytes copies a left operand of levels, whose depth is a multiple of ByteGrain, as dense rows
	// of bytes. It leaves out the pairs that MultiplyBytes could get wrong, and returns them in room,
	// which must be of MostSpills. If they are too many for that to be faster, it returns nil.
	PackBytes(dst []float32, left Left, rows int, room []Spill) []Spill
	// MultiplyBytes is MultiplyLevels for those rows and spills, and weights without zero points.
	// The depth counts quads.
	MultiplyBytes(p LevelProduct, spills []Spill)
	// OnLevels returns the set whose Multiply and Winograd are exact, and have no epilogue. Their
	// operands are pairs of int16, with whole panels and filters within int8, and their sums are int32.
	OnLevels() Set
	// AddLevels decodes, adds and encodes levels. The output may be an input.
	AddLevels(dst, a, b []int16, aScale, bScale float32, to Coding)
	// Convert takes elements from one format to another. The operands are the same, or do not overlap.
	Convert(c Conversion)
	// Extremes returns the range of the elements and 0. Its bounds are NaN if an element is.
	Extremes(x []float32) Range
}

// LevelProduct is Sums = Left·(Right - Zeros), where the depth counts pairs.
type LevelProduct struct {
	Rows, Cols int
	Left       Left
	Lift       int32 // added to any of its levels, gives a number from 0 to 255
	// Right has a pair of int8 for each column, so a row of a panel is CodeRow elements of its data.
	Right Panels
	Zeros []float32 // a pair of int16 for each column of whole panels, or none
	Sums  Matrix    // of int32, with room for whole panels
}

// CodeRow is the size of a row of a panel of int8.
const CodeRow = TileCols / 2

// MostSum returns the greatest size of a sum that a tile of levels gets right. A multiple of it must fit in int32.
func (t Tile) MostSum() int {
	if t == 2 {
		return 1<<29 - 1
	}
	return 1<<25 - 1
}

// ByteGrain is the pairs that PackBytes takes at a time.
const ByteGrain = 4

// Spill is a pair of levels, and where it lies in a left operand.
type Spill struct{ Row, Pair, Levels int32 }

// MostSpills returns how many of so many pairs PackBytes may list.
func MostSpills(pairs int) int { return 64 + pairs/32 }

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

var formatSizes = [...]int{Float: 4, Int32: 4, Int16: 2, Int8: 1, Uint8: 1, Whole: 4}

// Size returns the bytes of an element.
func (f Format) Size() int { return formatSizes[f] }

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
	// These are for sums, which are Int32 or Whole, and each has one element for each column, or none.
	Addends []int32   // in place of -From.Zero
	Scales  []float32 // in place of From.Scale
	Offsets []float32 // are added to the floats
}
