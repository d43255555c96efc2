package cuda

import (
	"math"
	"slices"
	"testing"

	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

var castTypes = []tensor.Type{
	tensor.Float32, tensor.Float64, tensor.Float16, tensor.BFloat16, tensor.Bool,
	tensor.Int8, tensor.Uint8, tensor.Int16, tensor.Uint16, tensor.Int32, tensor.Uint32, tensor.Int64, tensor.Uint64,
}

func TestCastConvertsBetweenAllTypes(t *testing.T) {
	for _, from := range castTypes {
		t.Run(from.String(), func(t *testing.T) {
			agreeExactly(t, func(b *builder) string {
				anything, within := feedBits(b, from, 1027), feedVector(b, from, 0, 0.4, 1.5, 2.5, 99.9, 300, 40000)
				for _, to := range castTypes {
					x := anything
					if ops.AllFloats.Has(from) && ops.Integers.Has(to) { // Out of range, the result is undefined.
						x = within
					}
					b.Output(b.With("Cast", attrs{"to": int(to)}, x))
				}
				return anything
			})
		})
	}
}

func TestCastToHalvesRoundsOnce(t *testing.T) {
	// Each lies at a tie, or so near to one that a float32 would not tell.
	var floats []float64
	for _, tie := range []float64{1 + 0x1p-11, 1 + 0x3p-11, 1 + 0x1p-8, 1 + 0x3p-8, 0x1p-25, 0x3p-25, 65520, 0x1p-134, 0x1.ffp127} {
		floats = append(floats, tie, -tie, tie*(1+0x1p-40), tie*(1-0x1p-40))
	}
	integers := []int64{2049, 2051, 65519, 65520, 1<<40 + 1<<32, 1<<40 + 1<<32 + 1, -(1<<62 + 1<<54 + 1), math.MaxInt64, math.MinInt64}
	agreeExactly(t, func(b *builder) string {
		inputs := []string{
			feedVector(b, tensor.Float64, slices.Concat(floats, edgeFloats)...), feedVector(b, tensor.Float32, slices.Concat(floats, edgeFloats)...),
			feedVector(b, tensor.Int64, integers...), feedVector(b, tensor.Uint64, integers...),
		}
		for _, x := range inputs {
			b.Output(b.With("Cast", attrs{"to": int(tensor.Float16)}, x), b.With("Cast", attrs{"to": int(tensor.BFloat16)}, x))
		}
		return inputs[0]
	})
}

func TestCastTruncatesFloatsToTheEndsOfTheWidestIntegers(t *testing.T) {
	agreeExactly(t, func(b *builder) string {
		b.Output(b.With("Cast", attrs{"to": int(tensor.Uint64)}, feedVector(b, tensor.Float32, 0x1p63, 0x1.fp63)))
		return b.With("Cast", attrs{"to": int(tensor.Int64)}, feedVector(b, tensor.Float64, -0x1p63, -7.9, 0x1.fp62))
	})
}

func TestBitCastKeepsTheBits(t *testing.T) {
	agreeExactly(t, func(b *builder) string {
		b.Version = 26
		return b.With("BitCast", attrs{"to": int(tensor.Int32)}, b.Input(9))
	})
}
