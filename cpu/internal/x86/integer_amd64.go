package x86

import (
	"math"

	"github.com/plait-runtime/plait/cpu/internal/isa"
)

var byteProducts = products{panelRow: 2 * isa.CodeRow, usual: multiplyBytes}

func (s set) OnLevels() isa.Set { return set{s.kernels, onLevels} }

func (s set) NarrowsLevels() bool { return s.kernels == &avx512 }

func (s set) AddLevels(dst, a, b []int16, aScale, bScale float32, to isa.Coding) {
	s.addLevels(first(dst, 0), first(a, len(dst)), first(b, len(dst)), len(dst), aScale, bScale, to.Scale, to.Levels.Min, to.Levels.Max)
}

func (s set) MultiplyLevels(p isa.LevelProduct) {
	kernels, cols := &s.levels, (p.Cols+s.lanes-1)&^(s.lanes-1)
	if len(p.Zeros) > 0 {
		kernels = &s.shifted
	} else if p.Lift != 0 {
		kernels = &s.lifted
	}
	kernels.multiply(&isa.Product{Rows: p.Rows, Cols: cols, Left: p.Left, Right: p.Right, Bias: p.Zeros, Out: p.Sums}, int(p.Lift))
}

func (set) PackBytes(dst []float32, l isa.Left, rows int, room []isa.Spill) []isa.Spill {
	pairs, count := rows*l.Taps*l.Depth, -1
	left, stride, tapStep := leftOf(&l, rows, 0)
	packBytes(first(dst, pairs/2), left, &first(room, isa.MostSpills(pairs)).Row, &count,
		rows, l.Taps, l.Depth, flag(l.Table != nil), stride, tapStep, l.Offset*elementSize)
	if count < 0 {
		return nil
	}
	return room[:count]
}

func (set) MultiplyBytes(p isa.LevelProduct, spills []isa.Spill) {
	panels := (p.Cols + isa.TileCols - 1) / isa.TileCols
	byteProducts.multiply(&isa.Product{Rows: p.Rows, Cols: panels * isa.TileCols, Left: p.Left, Right: p.Right, Out: p.Sums}, 0)
	if len(spills) > 0 { // They lie within what has just been checked.
		addSpills(&p.Sums.Data[0], &p.Right.Data[0], &spills[0].Row, len(spills), panels, p.Right.Step*elementSize, p.Sums.Stride*elementSize)
	}
}

// conversions holds the kernels by the format that they read, and the one that they write.
type conversions [isa.Whole + 1][isa.Whole]func(
	dst, src *byte, addends *int32, scales, offsets *float32, rows, cols, dstStride, srcStride, scaled int,
	addend, zero int32, scale, offset, divisor, low, high float32,
)

// noOffset is -0, which changes nothing, not even the sign of a zero.
var noOffset = math.Float32frombits(1 << 31)

func (s set) Convert(c isa.Conversion) {
	dst, dstStride := elements(&c.Dst, c.Rows, c.Cols)
	src, srcStride := elements(&c.Src, c.Rows, c.Cols)
	s.conversions[c.Src.Format][c.Dst.Format](dst, src,
		firstOrNil(c.Addends, c.Cols), firstOrNil(c.Scales, c.Cols), firstOrNil(c.Offsets, c.Cols),
		c.Rows, c.Cols, dstStride, srcStride, flag(!c.Unscaled),
		-c.From.Zero, c.To.Zero, c.From.Scale, noOffset, c.To.Scale, c.To.Levels.Min, c.To.Levels.Max)
}

func (set) Extremes(x []float32) (r isa.Range) {
	extremes(&r.Min, &r.Max, first(x, 0), len(x))
	return r
}

// elements returns where some rows start, and the bytes between them.
func elements(e *isa.Elements, rows, cols int) (start *byte, stride int) {
	size := e.Format.Size()
	return first(e.Data, ((rows-1)*e.Stride+cols)*size), e.Stride * size
}
