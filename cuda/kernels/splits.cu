// The end of a product whose depth was split between thread blocks.
#include "divisor.cuh"
#include "epilogue.cuh"

struct Splits {
  const float *sums;
  Epilogue epilogue;
  Divisor fours;  // in a row
  unsigned rows, cols, splits, step;
};

// Adds the splits in their order, so that the bits are the same in every run.
extern "C" __global__ void __launch_bounds__(128) add_splits(const Splits s) {
  const Epilogue &e = s.epilogue;
  unsigned row = blockIdx.x * 128 + threadIdx.x;
  const unsigned col = take(row, s.fours) * 4, at = row * s.cols + col;
  if (row >= s.rows) return;
  const int count = s.cols - col;
  const float4 bias = e.read(e.bias, col, count), residual = e.read(e.residual, at, count);
  float4 sum = make_float4(0, 0, 0, 0);
#pragma unroll 1
  for (unsigned first = 0; first < s.splits; first += 8) {
    float4 parts[8];
#pragma unroll
    for (int i = 0; i < 8; i++) parts[i] = e.read(s.sums, (first + i) * s.step + at, first + i < s.splits ? count : 0);
#pragma unroll
    for (int i = 0; i < 8; i++) add(sum, parts[i]);
  }
  e.write(e.out + at, e.result(sum, bias, residual), count);
}
