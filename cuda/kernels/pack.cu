// Packs a right operand that is computed during the run, as the host packs a constant one.
#include "product.cuh"

enum class Precision : int { tf32, strict, half };  // as backend.Precision

struct Pack {
  const float *source;
  void *packed;
  Batch batch;
  Factor factor;
  Divisor slabs, panels, groups, channels;
  int depth, cols;
  Precision precision;
  Divisor run;
};

// Rounds as cvt.rna.tf32.f32, which this target lacks.
__device__ __forceinline__ float to_tf32(float x) {
  return __uint_as_float(x != x ? 0x7fc00000u : (__float_as_uint(x) + 0x1000u) & ~0x1fffu);
}

__device__ __forceinline__ unsigned to_halves(float first, float second) {
  unsigned short low, high;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(low) : "f"(first));
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(high) : "f"(second));
  return low | (unsigned)high << 16;
}

// A thread block makes one block, and a thread four of the depth of one column.
extern "C" __global__ void __launch_bounds__(256) pack_blocks(const Pack p) {
  unsigned index = blockIdx.x;
  const unsigned slab = take(index, p.slabs), panel = take(index, p.panels), group = take(index, p.groups);
  const bool by_rows = p.factor.filter_step == 1;  // Neighbouring threads read neighbours.
  const unsigned across = by_rows ? threadIdx.x % 32 : threadIdx.x / 8, down = 4 * (by_rows ? threadIdx.x / 32 : threadIdx.x % 8);
  const int col = panel * block_side + across;
  const unsigned start = p.batch.locate(index).right + p.factor.column(group, col);
  float v[4];
#pragma unroll
  for (int i = 0; i < 4; i++) {
    const int k = slab * block_side + down + i;
    unsigned tap = k, channel = take(tap, p.channels);
    v[i] = k < p.depth && col < p.cols ? __ldg(p.source + (start + tap * p.factor.tap_step + channel * p.factor.channel_step)) : 0.0f;
    if (p.precision == Precision::tf32) v[i] = to_tf32(v[i]);
  }
  unsigned run = down, within = take(run, p.run);
  const size_t four = (size_t)blockIdx.x * 256 + ((run * block_side + across) * p.run.value + within) / 4;
  if (p.precision == Precision::half) {
    ((uint2 *)p.packed)[four] = make_uint2(to_halves(v[0], v[1]), to_halves(v[2], v[3]));
  } else {
    ((float4 *)p.packed)[four] = make_float4(v[0], v[1], v[2], v[3]);
  }
}
