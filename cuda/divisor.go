package cuda

import "math/bits"

// divisor mirrors Divisor of kernels/divisor.cuh.
type divisor struct{ value, multiplier, shift uint32 }

// divisorOf returns the divisor for a number below 2^31. That of 0 has its value, and divides as 1 does.
func divisorOf(n int) divisor {
	by := uint64(max(n, 1))
	shift := bits.Len64(by - 1)
	return divisor{uint32(n), uint32((1<<shift-by)<<32/by + 1), uint32(shift)}
}

func ceilDiv(n, by int) int { return (n + by - 1) / by }
