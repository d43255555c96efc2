// Folds across a team of neighbouring threads, all of which get the same bits.
#pragma once

// A peak starts here. From minus infinity, terms that are all masked would give NaN.
constexpr float lowest = -3.40282347e38f;

__device__ __forceinline__ float infinity() { return __int_as_float(0x7f800000); }

struct Plus {
  __device__ __forceinline__ float operator()(float a, float b) const { return a + b; }
};

// This passes over NaN, which a sum of powers then shows.
struct Greater {
  __device__ __forceinline__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

// The team is a power of two of lanes. The whole warp must call it.
template <typename Fold>
__device__ __forceinline__ float across_lanes(float x, int team, Fold fold) {
#pragma unroll
  for (int reach = 16; reach > 0; reach /= 2) {
    if (reach < team) x = fold(x, __shfl_xor_sync(~0u, x, reach));
  }
  return x;
}

// The team is blockDim.x threads, a power of two, and the whole block if that is more than a warp.
// Calls need no barrier between them, as long as each has slots of its own.
template <typename Fold>
__device__ __forceinline__ float across_team(float x, float (&slots)[32], Fold fold) {
  x = across_lanes(x, blockDim.x, fold);
  if (blockDim.x <= 32) return x;
  if (threadIdx.x % 32 == 0) slots[threadIdx.x / 32] = x;
  __syncthreads();
  const int warps = blockDim.x / 32;
  return across_lanes(slots[threadIdx.x & (warps - 1)], warps, fold);
}
