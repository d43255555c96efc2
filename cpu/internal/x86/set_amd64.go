package x86

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// Set returns the best kernels that this processor can run, or nil.
func Set() isa.Set {
	switch has := &cpu.X86; {
	case !has.HasAVX2 || !has.HasFMA:
		return nil
	case has.HasAVX512F && has.HasAVX512BW && has.HasAVX512DQ && has.HasAVX512VL && has.HasAVX512VNNI:
		return set{kernels: &avx512}
	}
	return set{kernels: &avx2}
}

type set struct {
	*kernels
	element int // of Multiply and Winograd: onFloats or onLevels
}

const (
	onFloats = iota
	onLevels
)

// kernels is those that come in both widths.
type kernels struct {
	name  string
	lanes int

	products   [2]products      // by element
	transforms [2][5]transforms // by element and tile
	sweeps     sweeps

	levels, lifted, shifted products
	conversions             conversions
	addLevels               func(dst, a, b *int16, cols int, aScale, bScale, divisor, low, high float32)
}

func (s set) Name() string { return s.name }

// forChannels returns the kernels for pixels of so many channels, where few would leave a wide vector half idle.
func (s set) forChannels(channels int) *kernels {
	if channels&(s.lanes-1) != 0 && channels < 3*s.lanes {
		return &avx2
	}
	return s.kernels
}

const (
	lanes       = 8
	elementSize = 4
	pointerSize = 8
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
func firstOrNil[T any](elements []T, count int) *T {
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

// clamps returns how many of its bounds, the lower first, a kernel must apply.
func clamps(r isa.Range) int {
	if r.Max != isa.Unbounded.Max {
		return 2
	}
	return flag(r.Min != isa.Unbounded.Min)
}
