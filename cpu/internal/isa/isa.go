// Package isa says which microkernels an instruction set must offer the CPU back end.
//
// It is implementation, not public API.
package isa

import "math"

// Set is the microkernels for one instruction set. They touch no memory outside their operands.
//
// Go cannot preempt assembly, so a caller keeps each call short: well under a millisecond.
type Set interface {
	Name() string
	Products
	Winograd
	Windows
	Reductions
	Elementwise
	Integers
	Steps
	LowBits
}

// Matrix is rows of elements, Stride apart.
type Matrix struct {
	Data   []float32
	Stride int
	// Repeated says that each row is its first element, over and over.
	Repeated bool
}

// Range is the bounds of a clamp, which lets NaN through.
type Range struct{ Min, Max float32 }

// Unbounded is the range that changes nothing.
var Unbounded = Range{float32(math.Inf(-1)), float32(math.Inf(1))}
