package isa

// Windows is the microkernels that slide over each channel of a channels-last image by itself.
type Windows interface {
	// Slide computes a run of pixels of a depthwise convolution or a pool.
	Slide(r Run)
	// SweepsRows reports whether SweepRow serves a depthwise convolution, which it does faster than Slide.
	SweepsRows(tapCols, stride, channels int) bool
	// SweepRow computes a whole row of pixels of a depthwise convolution.
	SweepRow(r Row)
}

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

// Row is a row of Out = clamp(Σ pixel·weight + Bias), where pixels are dense and taps are neighbours.
type Row struct {
	Pixels, Channels int
	TapRows, TapCols int // TapRows counts only those within the input, and may be 0
	Stride           int
	// In is from the start of the first row of taps. Its rows have Width pixels, and are RowStep
	// elements apart. The first window starts at Column, which is negative in the padding.
	In                     []float32
	Width, RowStep, Column int

	Weights, Bias []float32 // the weights from the first row of taps
	Clamp         Range
	Out           []float32
}
