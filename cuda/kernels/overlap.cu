// The end of a ConvTranspose, after a product has multiplied each pixel of the input by all the taps.
#include "divisor.cuh"
#include "epilogue.cuh"

struct Spread {
  Divisor outputs, stride;
  unsigned inputs, taps, dilation, before;

  // Finds the input that a tap takes to an output, if there is one.
  __device__ __forceinline__ bool source(unsigned output, unsigned tap, unsigned &input) const {
    input = output + before - tap * dilation;
    return (int)input >= 0 && take(input, stride) == 0 && input < inputs;
  }
};

struct Overlap {
  const float *products;  // by pixel, group, tap and filter
  Epilogue epilogue;
  Spread x, y, z;
  Divisor fours, groups;  // The fours are those of one group's filters.
  unsigned filters, count;
};

// Gathers the products that fall on each output, so that no two threads add to the same one.
extern "C" __global__ void __launch_bounds__(128) add_overlaps(const Overlap o) {
  const Epilogue &e = o.epilogue;
  unsigned index = blockIdx.x * 128 + threadIdx.x;
  if (index >= o.count) return;
  const unsigned filter = take(index, o.fours) * 4, at = index * o.filters + filter, group = take(index, o.groups);
  const unsigned x = take(index, o.x.outputs), y = take(index, o.y.outputs), z = take(index, o.z.outputs);
  const unsigned taps = o.x.taps * o.y.taps * o.z.taps;
  const int count = o.filters - filter;
  float4 sum = make_float4(0, 0, 0, 0);
  unsigned in_x, in_y, in_z;
#pragma unroll 1
  for (unsigned k = 0; k < o.z.taps; k++) {
    if (!o.z.source(z, k, in_z)) continue;
#pragma unroll 1
    for (unsigned j = 0; j < o.y.taps; j++) {
      if (!o.y.source(y, j, in_y)) continue;
#pragma unroll 1
      for (unsigned i = 0; i < o.x.taps; i++) {
        if (!o.x.source(x, i, in_x)) continue;
        const unsigned pixel = ((index * o.z.inputs + in_z) * o.y.inputs + in_y) * o.x.inputs + in_x;
        const unsigned tap = (k * o.y.taps + j) * o.x.taps + i;
        add(sum, e.read(o.products, ((pixel * o.groups.value + group) * taps + tap) * o.filters + filter, count));
      }
    }
  }
  e.write(e.out + at, e.result(sum, e.read(e.bias, group * o.filters + filter, count), e.read(e.residual, at, count)), count);
}
