package isa

// LowBits is the microkernels for weights that are held as codes of a few bits.
type LowBits interface {
	// UnpackPanel writes the floats that the first panel stands for.
	UnpackPanel(dst []float32, w CodePanels)
	// MultiplyCodes multiplies at most FewRows rows by whole panels, straight from their codes.
	MultiplyCodes(out, left Matrix, rows, panels int, w CodePanels)
}

// CodePanels is panels, one after another, whose elements are words of unsigned codes. A word holds
// neighbours along the depth, the first in its lowest bits. A code stands for (code - zero)·scale.
type CodePanels struct {
	Bits               int // 2, 4 or 8
	Blocks, BlockWords int // of one column
	Codes              []float32
	// Scales has a row of a panel for each block, and so has Zeros, unless all are the middle code.
	Scales, Zeros []float32
}

// Depth returns how many codes a column has.
func (w CodePanels) Depth() int { return w.Blocks * w.BlockWords * 32 / w.Bits }
