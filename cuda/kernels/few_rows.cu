// Products of a few dense rows, which only wait for the right operand to come from memory.
//
// A thread block takes the whole depth of just 8 columns, so that even a narrow product occupies
// the device without a second launch.
#include "product.cuh"

constexpr int few_rows = 4, few_cols = 8, parts = 32, loads = 6;

struct FewRows {
  Product product;
  Divisor col_tiles;
  Divisor run;  // in chunks of 16 bytes
};

__device__ __forceinline__ float from_half(unsigned short bits) {
  float x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
}

__device__ __forceinline__ float4 from_halves(unsigned first, unsigned second) {
  return make_float4(from_half(first), from_half(first >> 16), from_half(second), from_half(second >> 16));
}

// A chunk holds so many fours: one of floats, or two of halves.
template <int Fours>
__device__ __forceinline__ void multiply_rows(const FewRows &f) {
  __shared__ float staged[few_rows][parts][few_cols];
  const Product &p = f.product;
  unsigned index = blockIdx.x;
  const unsigned first_col = take(index, f.col_tiles) * few_cols;
  const Offsets start = p.batch.locate(index);
  const float *left = p.left + start.left;

  // The first threads will finish an element each.
  const int own_row = threadIdx.x / few_cols, own_col = first_col + threadIdx.x % few_cols;
  const bool finishes = own_row < p.rows && own_col < p.cols;
  const unsigned at = start.out + own_row * p.out_step + own_col;
  const float addend = finishes ? p.epilogue.addend(at, own_col) : 0.0f;

  // Threads follow the order of memory. Each takes one in every `parts` chunks of a column.
  unsigned run = threadIdx.x;
  const unsigned within = take(run, f.run), col = run % few_cols, part = run / few_cols * f.run.value + within;
  const uint4 *right = (const uint4 *)p.right + (size_t)(start.right * p.panels() + first_col / block_side) * p.slabs() * (256 / Fours) +
                       (run / few_cols * block_side + first_col % block_side + col) * f.run.value + within;
  constexpr int k_step = parts * Fours * 4;
  float sums[few_rows] = {};
#pragma unroll 1
  for (unsigned k = part * Fours * 4; k < p.depth; k += loads * k_step, right += loads * parts * block_side) {
    uint4 chunks[loads];
#pragma unroll
    for (int i = 0; i < loads; i++) chunks[i] = k + i * k_step < p.depth ? __ldg(right + i * parts * block_side) : make_uint4(0, 0, 0, 0);
#pragma unroll
    for (int row = 0; row < few_rows; row++) {
      if (row >= p.rows) break;
      const float4 *x = (const float4 *)(left + row * p.window.spans[0].step + k);
#pragma unroll
      for (int i = 0; i < loads * Fours; i++) {
        const int ahead = i / Fours * k_step + i % Fours * 4;
        const uint4 c = chunks[i / Fours];
        const float4 a = k + ahead < p.depth ? __ldg(x + ahead / 4) : make_float4(0, 0, 0, 0);
        const float4 b = Fours == 1 ? make_float4(__uint_as_float(c.x), __uint_as_float(c.y), __uint_as_float(c.z), __uint_as_float(c.w))
                         : i % 2    ? from_halves(c.z, c.w)
                                    : from_halves(c.x, c.y);
        sums[row] = add_dot(sums[row], a, b);
      }
    }
  }

#pragma unroll
  for (int row = 0; row < few_rows; row++) staged[row][part][col] = sums[row];
  __syncthreads();
  if (!finishes) return;
  float sum = 0;
#pragma unroll
  for (int i = 0; i < parts; i++) sum += staged[own_row][i][threadIdx.x % few_cols];
  p.epilogue.out[at] = p.epilogue.result(sum, addend);
}

extern "C" __global__ void __launch_bounds__(parts * few_cols) few_rows_float(const FewRows f) { multiply_rows<1>(f); }
extern "C" __global__ void __launch_bounds__(parts * few_cols) few_rows_half(const FewRows f) { multiply_rows<2>(f); }
