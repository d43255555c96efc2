package avx2

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// Set returns the kernels, or nil if this processor cannot run them.
func Set() isa.Set {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	return set{&floatKernels}
}

type set struct{ *elementKernels }

// elementKernels is those that OnLevels replaces.
type elementKernels struct {
	products   products
	transforms [5]transforms // by tile
}

var floatKernels = elementKernels{floatProducts, floatTransforms}

func (set) Name() string { return "avx2" }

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
