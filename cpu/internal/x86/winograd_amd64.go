package x86

import "github.com/plait-runtime/plait/cpu/internal/isa"

// transforms is the kernels for one tile and type of element.
type transforms struct {
	filters func(dst, src *float32, channels, pointStep int)
	input   func(dst *float32, pixels *uintptr, channels, pointStep int)
	output  func(out, src, bias, residual, check *float32, places *int, tiles, cols, pixelStep, rowStep, clamps int, low, high float32)
}

func (s set) TransformFilters(t isa.Tile, dst, src []float32, channels int) {
	panel := channels * isa.TileCols
	s.transforms[s.element][t].filters(first(dst, t.Points()*panel), first(src, 9*panel), channels, panel*elementSize)
}

func (s set) TransformInput(t isa.Tile, dst []float32, pointStep int, pixels []uintptr, channels int) {
	s.forChannels(channels).transforms[s.element][t].input(first(dst, (t.Points()-1)*pointStep+channels), first(pixels, t.Points()), channels, pointStep*elementSize)
}

func (s set) TransformOutput(t isa.Tile, o isa.Tiles) bool {
	var size int
	for _, place := range o.Places {
		size = max(size, place.Offset+(place.Rows-1)*o.RowStep+(place.Cols-1)*o.PixelStep+o.Cols)
	}
	// The first sum has been read by the time that the kernel writes its check there.
	sums := first(o.Sums, len(o.Places)*t.Points()*isa.TileCols)
	s.transforms[s.element][t].output(
		first(o.Out, size), sums, firstOrNil(o.Bias, o.Cols), firstOrNil(o.Residual, size), sums, &o.Places[0].Offset,
		len(o.Places), o.Cols, o.PixelStep*elementSize, o.RowStep*elementSize, clamps(o.Clamp), o.Clamp.Min, o.Clamp.Max)
	return *sums == 0
}
