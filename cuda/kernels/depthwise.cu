// Depthwise convolution over two axes, with weights that are channels-last like the input.
#include "product.cuh"

// A thread takes four channels of this many pixels, which share the loads of their weights.
constexpr int pixels = 2;

struct Depthwise {
  Product product;
  Divisor fours;  // of channels
};

// Takes the taps in patches of Down by Across, whose loads are all in flight together.
template <int Down, int Across>
__device__ __forceinline__ void convolve(const Depthwise &d) {
  const Product &p = d.product;
  const Epilogue &e = p.epilogue;
  const Span &across = p.window.spans[0], &down = p.window.spans[1];
  unsigned row = blockIdx.x * 128 + threadIdx.x;
  const unsigned four = take(row, d.fours);
  row *= pixels;
  if (row >= p.rows) return;

  const float4 zeros = make_float4(0, 0, 0, 0), bias = e.read(e.bias, four * 4, 4);
  const float4 *left = (const float4 *)p.left + four, *right = (const float4 *)p.right + four;
  Place corners[pixels];
  float4 sums[pixels] = {};
#pragma unroll
  for (int i = 0; i < pixels; i++) corners[i] = p.window.corner(min(row + i, p.rows - 1));
#pragma unroll 1
  for (unsigned top = 0; top < down.taps.value; top += Down) {
#pragma unroll 1
    for (unsigned first = 0; first < across.taps.value; first += Across) {
#pragma unroll
      for (int n = 0; n < Down * Across; n++) {
        const unsigned y = top + n / Across, x = first + n % Across;
        const bool exists = y < down.taps.value && x < across.taps.value;
        const Place tap = {{x * across.dilation, y * down.dilation, 0}, x * across.dilation * across.step + y * down.dilation * down.step};
        const float4 w = exists ? __ldg(right + (y * across.taps.value + x) * d.fours.value) : zeros;
#pragma unroll
        for (int i = 0; i < pixels; i++) {
          const float4 v = exists & p.window.covers(corners[i], tap) ? __ldg(left + (corners[i].offset + tap.offset) / 4) : zeros;
          sums[i] = make_float4(fmaf(v.x, w.x, sums[i].x), fmaf(v.y, w.y, sums[i].y), fmaf(v.z, w.z, sums[i].z), fmaf(v.w, w.w, sums[i].w));
        }
      }
    }
  }

#pragma unroll 1
  for (const unsigned end = min(row + pixels, p.rows); row < end; row++) {
    const unsigned at = row * p.out_step + four * 4;
    *(float4 *)(e.out + at) = e.result(sums[0], bias, e.read(e.residual, at, 4));
#pragma unroll
    for (int i = 1; i < pixels; i++) sums[i - 1] = sums[i];
  }
}

extern "C" __global__ void __launch_bounds__(128) depthwise_3x3(const Depthwise d) { convolve<3, 3>(d); }
extern "C" __global__ void __launch_bounds__(128) depthwise_rows(const Depthwise d) { convolve<1, 7>(d); }
