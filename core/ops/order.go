package ops

import (
	"math"

	"github.com/plait-runtime/plait/core/tensor"
)

const signBit = 1 << 63

// loadOrder is tensor.Load, for keys that compare as the elements do, so that one sort serves every
// type. As in NumPy, the two zeros are equal, and so are all NaNs, which come last.
func loadOrder(keys []uint64, t *tensor.Tensor, offset, step int) {
	if !AllFloats.Has(t.Type) {
		tensor.Load(keys, t, offset, step)
		if !Unsigned.Has(t.Type) {
			for i := range keys {
				keys[i] ^= signBit
			}
		}
		return
	}
	floats := tensor.As[float64](tensor.Vector(keys...).Data)
	tensor.Load(floats, t, offset, step)
	for i, x := range floats {
		bits := math.Float64bits(x + 0) // Adding zero drops the sign of a zero.
		keys[i] = bits ^ (uint64(int64(bits)>>63) | signBit)
		if math.IsNaN(x) {
			keys[i] = math.MaxUint64
		}
	}
}
