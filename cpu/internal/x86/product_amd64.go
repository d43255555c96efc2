package x86

import (
	"unsafe"

	"github.com/plait-runtime/plait/cpu/internal/isa"
)

type productKernel = func(
	left, panel, bias, residual, out *float32, rows, cols, taps, depth,
	indirect, leftStride, tapStep, offset, offsetStep, panelStep, fetchStep, residualStride, stride,
	scales, clamps, lift int, scale, low, high float32)

// products is the kernels for one type of element.
type products struct {
	panelRow int           // in elements of a panel's data
	usual    productKernel // which may read several panels at once, and so one left operand for them
	single   productKernel // for panels that each have a left operand of their own
	fewRows  [isa.FewRows]productKernel
}

const (
	groupCols = isa.PanelGroup * isa.TileCols
	// callProducts bounds the multiplications of one call, to some tenths of a millisecond.
	callProducts = 8 << 20
)

func (s set) Multiply(p isa.Product) {
	kernels := s.kernels
	if p.Cols <= lanes { // A wide vector would be half idle.
		kernels = &avx2
	}
	kernels.products[s.element].multiply(&p, 0)
}

func (k *products) multiply(p *isa.Product, lift int) {
	col, most := 0, p.Cols
	if each := max(p.Rows, isa.TileRows) * p.Left.Taps * p.Left.Depth; each*p.Cols > callProducts {
		most = max(1, callProducts/each/groupCols) * groupCols
	}
	kernel := k.usual
	if p.Left.OffsetStep != 0 {
		kernel = k.single
	} else if p.Rows <= isa.FewRows && k.fewRows[0] != nil {
		for whole := p.Cols / groupCols * groupCols; col < whole; col = min(col+most, whole) {
			k.call(k.fewRows[p.Rows-1], p, col, min(most, whole-col), lift)
		}
	}
	for ; col < p.Cols; col += most {
		k.call(kernel, p, col, min(most, p.Cols-col), lift)
	}
}

// fetchSteps has, by the number of tiles, how far the kernel is to move on in the next panel for every
// four rows of this one. It fetches in two places, and should be through when the last tile is.
var fetchSteps = func() (steps [64]int) {
	for tiles := 1; tiles < len(steps); tiles++ {
		steps[tiles] = min(cacheLine, (2*cacheLine+tiles-1)/tiles)
	}
	return steps
}()

// call gives a kernel some columns of a product.
func (k *products) call(kernel productKernel, p *isa.Product, col, cols, lift int) {
	l, tiles := &p.Left, (p.Rows+isa.TileRows-1)/isa.TileRows
	if k.panelRow < isa.TileCols {
		tiles *= 2 // A panel of half the size is fetched at half the pace.
	}
	panel, last := col/isa.TileCols, (col+cols-1)/isa.TileCols
	left, stride, tapStep := leftOf(l, p.Rows, last)
	var bias, residual *float32
	if len(p.Bias) > 0 {
		bias = first(p.Bias[col:], cols)
	}
	if len(p.Residual.Data) > 0 {
		residual = first(p.Residual.Data[col:], extent(p.Residual, p.Rows, cols))
	}
	kernel(left, first(p.Right.Data[panel*p.Right.Step:], (last-panel)*p.Right.Step+l.Taps*l.Depth*k.panelRow),
		bias, residual, first(p.Out.Data[col:], extent(p.Out, p.Rows, cols)), p.Rows, cols, l.Taps, l.Depth,
		flag(l.Table != nil), stride, tapStep, l.Offset+panel*l.OffsetStep, l.OffsetStep,
		p.Right.Step*elementSize, fetchSteps[min(tiles, len(fetchSteps)-1)], p.Residual.Stride*elementSize, p.Out.Stride*elementSize,
		flag(p.Scale != 1), clamps(p.Clamp), lift, p.Scale, p.Clamp.Min, p.Clamp.Max)
}

// leftOf returns a left operand as kernels take it, for the panels up to the last.
func leftOf(l *isa.Left, rows, last int) (left *float32, stride, tapStep int) {
	switch {
	case l.Taps == 0:
	case l.Table != nil:
		return (*float32)(unsafe.Pointer(first(l.Table, l.Taps*rows))), pointerSize, rows * pointerSize
	default:
		left = first(l.Data, l.Offset+last*l.OffsetStep+(rows-1)*l.Stride+(l.Taps-1)*l.TapStep+l.Depth)
	}
	return left, l.Stride * elementSize, l.TapStep * elementSize
}

func (set) DotRows(dst, x []float32, m isa.Matrix) {
	dotRows(first(dst, 0), first(x, 0), matrix(m, len(dst), len(x)), len(dst), len(x), m.Stride*elementSize)
}

func (set) WeighRows(dst, x []float32, m isa.Matrix) {
	weighRows(first(dst, 0), first(x, 0), matrix(m, len(x), len(dst)), len(x), len(dst), m.Stride*elementSize)
}
