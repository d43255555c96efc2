package avx2

import "github.com/plait-runtime/plait/cpu/internal/isa"

func byTile[K any](t isa.Tile, for2, for4 K) K {
	if t == 2 {
		return for2
	}
	return for4
}

func (set) TransformFilters(t isa.Tile, dst, src []float32, channels int) {
	panel := channels * isa.TileCols
	byTile(t, winogradFilters2, winogradFilters4)(first(dst, t.Points()*panel), first(src, 9*panel), channels, panel*elementSize)
}

func (set) TransformInput(t isa.Tile, dst []float32, pointStep int, pixels []uintptr, channels int) {
	byTile(t, winogradInput2, winogradInput4)(first(dst, (t.Points()-1)*pointStep+channels), first(pixels, t.Points()), channels, pointStep*elementSize)
}

func (set) TransformOutput(t isa.Tile, o isa.Tiles) bool {
	var size int
	for _, place := range o.Places {
		size = max(size, place.Offset+(place.Rows-1)*o.RowStep+(place.Cols-1)*o.PixelStep+o.Cols)
	}
	// The first sum has been read by the time that the kernel writes its check there.
	sums := first(o.Sums, len(o.Places)*t.Points()*isa.TileCols)
	byTile(t, winogradOutput2, winogradOutput4)(
		first(o.Out, size), sums, firstOrNil(o.Bias, o.Cols), firstOrNil(o.Residual, size), sums, &o.Places[0].Offset,
		len(o.Places), o.Cols, o.PixelStep*elementSize, o.RowStep*elementSize, clamps(o.Clamp), o.Clamp.Min, o.Clamp.Max)
	return *sums*0 == 0
}
