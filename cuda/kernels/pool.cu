// MaxPool and AveragePool of channels-last images. A thread takes one pixel of the result, for four channels or one.
#include "teams.cuh"
#include "walk.cuh"

// The window along one axis. Places count from the start of the padding.
struct Slide {
  Divisor outputs, dilation;
  unsigned stride, reach;
  unsigned first, end, padded_end;  // of the input
  unsigned step;                    // between neighbours in memory, in threads' shares

  // Returns how many taps of a window lie before a place.
  __device__ __forceinline__ unsigned taps_before(unsigned start, unsigned place) const {
    unsigned taps = place > start ? min(place - start, reach) + dilation.value - 1 : 0;
    take(taps, dilation);
    return taps;
  }
};

struct Pool {
  float *y;
  const float *x;
  Slide slides[3];  // the innermost first
  Divisor shares;   // of a pixel
  unsigned image_step, count;
  int averages, counts_padding;
};

template <int Channels>
struct alignas(4 * Channels) Share {
  float x[Channels];
};

template <int Channels>
__device__ __forceinline__ void pool(const Pool &p) {
  unsigned index = walker();
  if (index >= p.count) return;
  unsigned corner = take(index, p.shares), taps[3], steps[3];
  float counted = 1;
#pragma unroll
  for (int axis = 0; axis < 3; axis++) {
    const Slide &s = p.slides[axis];
    const unsigned start = take(index, s.outputs) * s.stride, skipped = s.taps_before(start, s.first);
    taps[axis] = s.taps_before(start, s.end) - skipped, steps[axis] = s.dilation.value * s.step;
    corner += (start + skipped * s.dilation.value - s.first) * s.step;
    counted *= p.counts_padding ? s.taps_before(start, s.padded_end) : taps[axis];
  }
  corner += index * p.image_step;

  Share<Channels> y;
#pragma unroll
  for (float &result : y.x) result = p.averages ? 0.0f : -infinity();
  if (taps[0] == 0 || taps[1] == 0) taps[2] = 0;
#pragma unroll 1
  for (unsigned plane = 0; plane < taps[2]; plane++) {
#pragma unroll 1
    for (unsigned row = 0; row < taps[1]; row++) {
#pragma unroll 1
      for (unsigned col = 0; col < taps[0]; col += 3) {
        Share<Channels> x[3];  // Most windows are no wider, and have all the loads of a row in flight at once.
#pragma unroll
        for (int i = 0; i < 3; i++) {
          x[i] = ((const Share<Channels> *)p.x)[corner + plane * steps[2] + row * steps[1] + min(col + i, taps[0] - 1) * steps[0]];
        }
#pragma unroll
        for (int i = 0; i < 3 * Channels; i++) {
          const float tap = x[i / Channels].x[i % Channels];
          float &result = y.x[i % Channels];
          if (p.averages) result += col + i / Channels < taps[0] ? tap : 0.0f;
          else result = tap > result || tap != tap ? tap : result;
        }
      }
    }
  }
  if (p.averages) {
#pragma unroll
    for (float &result : y.x) result /= counted;
  }
  ((Share<Channels> *)p.y)[walker()] = y;
}

extern "C" __global__ void __launch_bounds__(walkers, 4) pool_fours(const Pool p) { pool<4>(p); }
extern "C" __global__ void __launch_bounds__(walkers) pool_floats(const Pool p) { pool<1>(p); }
