// Division by a number that the host knows, as a multiplication and a shift.
#pragma once

struct Divisor {
  unsigned value, multiplier, shift;
};

// Divides n, which is below 2^31, in place, and returns the remainder.
__device__ __forceinline__ unsigned take(unsigned &n, const Divisor &by) {
  unsigned quotient = (__umulhi(n, by.multiplier) + n) >> by.shift, remainder = n - quotient * by.value;
  n = quotient;
  return remainder;
}
