package isa

// Winograd is the transforms that make a 3×3 convolution a few products, one for each point of a tile.
type Winograd interface {
	// TransformFilters turns a panel whose rows go by channel and then tap into one for each point.
	TransformFilters(t Tile, dst, src []float32, channels int)
	// TransformInput writes a row of channels for each point, pointStep apart, from the pixels of one
	// tile's input. The caller keeps what those addresses point to alive, and in bounds.
	TransformInput(t Tile, dst []float32, pointStep int, pixels []uintptr, channels int)
	// TransformOutput finishes some tiles, and reports whether all their sums were finite.
	TransformOutput(t Tile, o Tiles) (finite bool)
}

// Tile is the side of a square of output pixels: 2 or 4.
type Tile int

// Span returns the side of a tile's input.
func (t Tile) Span() int { return int(t) + 2 }

// Points returns how many products a tile takes.
func (t Tile) Points() int { return t.Span() * t.Span() }

// Filter undoes TransformFilters along one axis, but for rounding. It reads every step-th element.
func (t Tile) Filter(u []float32, step int) (g [3]float32) {
	g = [3]float32{u[0], u[step] - u[2*step], u[(t.Span()-1)*step]}
	if t == 4 {
		const a, b = 0.625, 1.5 // the points of the transforms
		g[0], g[1] = g[0]*(a*a*b*b), g[1]*(a*(a*a-b*b))
	}
	return g
}

// Place is where a tile starts in the output, and how many of its rows and columns lie within that.
type Place struct{ Offset, Rows, Cols int }

// Tiles is one panel's columns of some tiles of Out = clamp(convolution + Bias + Residual).
type Tiles struct {
	Places []Place
	Cols   int
	Sums   []float32 // by tile and point, a row of TileCols

	Bias               []float32 // or none
	Residual           []float32 // laid out as Out, or none
	Clamp              Range
	Out                []float32
	PixelStep, RowStep int
}
