package avx2

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// Set returns the kernels, or nil if this processor cannot run them.
func Set() isa.Set {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	return set{}
}

type set struct{}

func (set) Name() string { return "avx2" }

const (
	lanes       = 8
	elementSize = 4
	cacheLine   = 64
)

// first returns the address of a slice, having checked that it has the given number of elements.
func first[T any](elements []T, count int) *T {
	if count > 0 {
		_ = elements[count-1]
	}
	return unsafe.SliceData(elements)
}

// firstOrNil is first for an operand that may be left out.
func firstOrNil(elements []float32, count int) *float32 {
	if len(elements) == 0 {
		return nil
	}
	return first(elements, count)
}

func extent(m isa.Matrix, rows, cols int) int {
	if m.Repeated {
		cols = 1
	}
	return (rows-1)*m.Stride + cols
}

func matrix(m isa.Matrix, rows, cols int) *float32 { return first(m.Data, extent(m, rows, cols)) }

func flag(on bool) int {
	if on {
		return 1
	}
	return 0
}

var multiplyByRows = [...]func(
	table *uintptr, panel, next, bias, residual, out *float32,
	tiles, taps, depth, cols, stride, nextStep, clamps int, scale, low, high float32,
){1: multiply1, 2: multiply2, 3: multiply3, 4: multiply4, 5: multiply5, 6: multiply6}

var noBias [isa.TileCols]float32

func (set) Multiply(s isa.Strip) {
	if len(s.Bias) == 0 {
		s.Bias = noBias[:]
	}
	// The kernel fetches twice for every four rows of the panel. Spread that over all the tiles.
	tiles := (s.Rows + isa.TileRows - 1) / isa.TileRows
	nextStep := min(cacheLine, (2*cacheLine+tiles-1)/tiles)
	if len(s.Next) == 0 {
		s.Next, nextStep = s.Panel, 0
	}
	multiply := func(firstTile, tiles, rows int) {
		offset := firstTile * isa.TileRows * s.Out.Stride
		size := extent(s.Out, tiles*rows, s.Cols)
		fetched := min(len(s.Next)-1, firstTile*s.Taps*(s.Depth/4)*2*nextStep/elementSize)
		multiplyByRows[rows](
			first(s.Table[firstTile*s.Taps*isa.TileRows:], tiles*s.Taps*isa.TileRows),
			first(s.Panel, s.Taps*s.Depth*isa.TileCols), unsafe.SliceData(s.Next[max(fetched, 0):]),
			first(s.Bias, s.Cols), firstOrNil(s.Residual[min(offset, len(s.Residual)):], size), first(s.Out.Data[offset:], size),
			tiles, s.Taps, s.Depth, s.Cols, s.Out.Stride*elementSize, nextStep,
			flag(s.Clamp != isa.Unbounded), s.Scale, s.Clamp.Min, s.Clamp.Max)
	}
	whole, rest := s.Rows/isa.TileRows, s.Rows%isa.TileRows
	if whole > 0 {
		multiply(0, whole, isa.TileRows)
	}
	if rest > 0 {
		multiply(whole, 1, rest)
	}
}

var slideByFold = [...]func(
	out, in, weights, bias *float32,
	pixels, channels, tapRows, tapCols, outStride, pixelStep, rowStep, colStep, weightRowStep int,
	low, high, scale float32,
){isa.WeightedSum: slideWeightedSum, isa.ScaledSum: slideScaledSum, isa.Maximum: slideMaximum}

func (set) Slide(r isa.Run) {
	var in, weights, bias int
	if r.TapRows > 0 && r.TapCols > 0 {
		in = (r.Pixels-1)*r.PixelStep + (r.TapRows-1)*r.RowStep + (r.TapCols-1)*r.ColStep + r.Channels
		weights = (r.TapRows-1)*r.WeightRowStep + (r.TapCols-1)*r.Out.Stride + r.Channels
	}
	if bias = r.Channels; r.Fold != isa.WeightedSum {
		weights, bias = 0, 0
	}
	slideByFold[r.Fold](
		matrix(r.Out, r.Pixels, r.Channels), first(r.In, in), first(r.Weights, weights), first(r.Bias, bias),
		r.Pixels, r.Channels, r.TapRows, r.TapCols, r.Out.Stride*elementSize,
		r.PixelStep*elementSize, r.RowStep*elementSize, r.ColStep*elementSize, r.WeightRowStep*elementSize,
		r.Clamp.Min, r.Clamp.Max, r.Scale)
}

func (set) Transpose(dst, src isa.Matrix, rows, cols int) {
	wholeRows, wholeCols := rows&^(lanes-1), cols&^(lanes-1)
	for row := 0; row < wholeRows && wholeCols > 0; row += lanes {
		transposeBlocks(
			first(dst.Data[row:], extent(dst, wholeCols, lanes)), first(src.Data[row*src.Stride:], extent(src, lanes, wholeCols)),
			wholeCols/lanes, dst.Stride*elementSize, src.Stride*elementSize)
	}
	for col := wholeCols; col < cols; col++ {
		for row := range dst.Data[col*dst.Stride:][:wholeRows] {
			dst.Data[col*dst.Stride+row] = src.Data[row*src.Stride+col]
		}
	}
	for row := wholeRows; row < rows; row++ {
		for col, element := range src.Data[row*src.Stride:][:cols] {
			dst.Data[col*dst.Stride+row] = element
		}
	}
}

var mapByKind = [...]func(dst, src *float32, rows, cols, dstStride, srcStride int, a, b float32){
	isa.Clamp: mapClamp, isa.LeakyRelu: mapLeakyRelu, isa.HardSigmoid: mapHardSigmoid, isa.HardSwish: mapHardSwish,
	isa.Sigmoid: mapSigmoid, isa.Swish: mapSwish, isa.Tanh: mapTanh, isa.Gelu: mapGelu, isa.GeluTanh: mapGeluTanh,
	isa.Exp: mapExp, isa.Sqrt: mapSqrt, isa.Reciprocal: mapReciprocal, isa.Neg: mapNeg, isa.Abs: mapAbs, isa.Copy: mapCopy,
}

func (set) Map(f isa.Function, dst, src isa.Matrix, rows, cols int) {
	mapByKind[f.Kind](matrix(dst, rows, cols), matrix(src, rows, cols), rows, cols, dst.Stride*elementSize, src.Stride*elementSize, f.A, f.B)
}

var combineByOperator = [...][3]func(dst, a, b *float32, rows, cols, dstStride, aStride, bStride int){
	isa.Add: {addRows, addRepeatedLeft, addRepeatedRight},
	isa.Sub: {subRows, subRepeatedLeft, subRepeatedRight},
	isa.Mul: {mulRows, mulRepeatedLeft, mulRepeatedRight},
	isa.Div: {divRows, divRepeatedLeft, divRepeatedRight},
}

func (set) Combine(op isa.Operator, dst, a, b isa.Matrix, rows, cols int) {
	combineByOperator[op][flag(a.Repeated)+2*flag(b.Repeated)](
		matrix(dst, rows, cols), matrix(a, rows, cols), matrix(b, rows, cols),
		rows, cols, dst.Stride*elementSize, a.Stride*elementSize, b.Stride*elementSize)
}

func (set) Softmax(dst, src []float32, length int) {
	softmaxRows(first(dst, len(src)), first(src, len(src)), len(src)/length, length)
}

func (set) Normalize(dst, src []float32, n isa.Norm) {
	length := len(n.Scale)
	normalizeRows(first(dst, len(src)), first(src, len(src)), first(n.Scale, length), firstOrNil(n.Bias, length),
		len(src)/length, length, flag(n.Center), float32(length), n.Epsilon)
}
