package isa

// Steps is the microkernels of integer layers whose result is a single row. Each has a multiple of
// StepGrain sums.
type Steps interface {
	// MultiplyStep is MultiplyLevels for one dense row, and panels that lie together and have no zero points.
	MultiplyStep(sums, row, panels []float32)
	// WeighStep sums dense rows of codes or levels, each element less the zero point and times its own weight.
	WeighStep(sums, weights []float32, format Format, rows []byte, zero int32)
}

// StepGrain is the sums that Steps take at a time.
const StepGrain = 8
