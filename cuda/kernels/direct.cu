// Products whose right operand would leave most of a block empty: a thread for each element of the result.
#include "product.cuh"

struct Direct {
  Product product;
  Factor factor;
  Divisor rows, cols;
  unsigned count, taps;
};

extern "C" __global__ void __launch_bounds__(128) direct_product(const Direct d) {
  const Product &p = d.product;
  unsigned index = blockIdx.x * 128 + threadIdx.x;
  if (index >= d.count) return;
  const unsigned col = take(index, d.cols), group = take(index, p.groups), row = take(index, d.rows);
  const Offsets start = p.batch.locate(index);
  const unsigned channels = p.window.channels.value, bias = group * p.cols + col, at = start.out + row * p.out_step + bias;
  const float addend = p.epilogue.addend(at, bias);
  const Place corner = p.window.corner(row);
  const float *left = p.left + start.left + group * channels, *right = (const float *)p.right + start.right + d.factor.column(group, col);
  float sum = 0;
#pragma unroll 1
  for (unsigned index = 0; index < d.taps; index++) {
    const Place tap = p.window.tap(index);
    if (!p.window.covers(corner, tap)) continue;
    const float *x = left + (corner.offset + tap.offset), *w = right + index * d.factor.tap_step;
#pragma unroll 4
    for (unsigned c = 0; c < channels; c++) sum = fmaf(__ldg(x + c), __ldg(w + c * d.factor.channel_step), sum);
  }
  p.epilogue.out[at] = p.epilogue.result(sum, addend);
}
