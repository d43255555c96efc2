// What becomes of finished sums: activation(scale * sum + bias + residual).
#pragma once
#include "activation.cuh"

// Kernels finish up to four neighbours of a row at once. `count` is how many the row has left, and may be more.
struct Epilogue {
  float *out;
  const float *bias;      // by column, or null
  const float *residual;  // laid out like out, or null
  float scale;
  int aligned;  // all groups of four are whole, and lie at multiples of 16 bytes
  Activation activation;

  __device__ __forceinline__ float4 read(const float *from, unsigned at, int count) const {
    float4 v = make_float4(0, 0, 0, 0);
    if (!from || count <= 0) return v;
    from += at;
    if (aligned) return __ldg((const float4 *)from);
    v.x = __ldg(from);
    if (count > 1) v.y = __ldg(from + 1);
    if (count > 2) v.z = __ldg(from + 2);
    if (count > 3) v.w = __ldg(from + 3);
    return v;
  }

  __device__ __forceinline__ void write(float *to, float4 v, int count) const {
    if (aligned) {
      *(float4 *)to = v;
      return;
    }
    to[0] = v.x;
    if (count > 1) to[1] = v.y;
    if (count > 2) to[2] = v.z;
    if (count > 3) to[3] = v.w;
  }

  // The addends are the caller's to read, so that it can ask for them early.
  __device__ __forceinline__ float4 result(float4 sum, float4 b, float4 r) const {
    return activate(activation, make_float4(scale * sum.x + b.x + r.x, scale * sum.y + b.y + r.y,
                                            scale * sum.z + b.z + r.z, scale * sum.w + b.w + r.w));
  }

  __device__ __forceinline__ float addend(unsigned at, unsigned col) const {
    return (bias ? __ldg(bias + col) : 0.0f) + (residual ? __ldg(residual + at) : 0.0f);
  }

  __device__ __forceinline__ float result(float sum, float addend) const { return activate(activation, scale * sum + addend); }
};

__device__ __forceinline__ void add(float4 &sum, float4 v) {
  sum = make_float4(sum.x + v.x, sum.y + v.y, sum.z + v.z, sum.w + v.w);
}

__device__ __forceinline__ float add_dot(float sum, float4 a, float4 b) {
  return fmaf(a.w, b.w, fmaf(a.z, b.z, fmaf(a.y, b.y, fmaf(a.x, b.x, sum))));
}
