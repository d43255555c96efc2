// The operands of a product. A convolution is one whose left operand has a row for each pixel of the
// result, and the channels of each tap along its depth. A MatMul is a convolution with one tap.
#pragma once
#include "divisor.cuh"
#include "epilogue.cuh"

// A place in the left operand: along each spatial axis, and in memory. Both wrap around in the padding.
struct Place {
  unsigned at[3], offset;
};

struct Span {
  Divisor outputs, taps;
  unsigned size, stride, dilation, before;
  unsigned step;  // between neighbours in memory
};

struct Window {
  Span spans[3];     // the innermost first
  Divisor channels;  // of one tap
  unsigned image_step;

  // Returns where the window of a row begins.
  __device__ __forceinline__ Place corner(unsigned row) const {
    Place p = {};
#pragma unroll
    for (int i = 0; i < 3; i++) {
      p.at[i] = take(row, spans[i].outputs) * spans[i].stride - spans[i].before;
      p.offset += p.at[i] * spans[i].step;
    }
    p.offset += row * image_step;
    return p;
  }

  // Returns how far from the corner the first channel of a tap lies.
  __device__ __forceinline__ Place tap(unsigned index) const {
    Place p = {};
#pragma unroll
    for (int i = 0; i < 3; i++) {
      p.at[i] = (i < 2 ? take(index, spans[i].taps) : index) * spans[i].dilation;
      p.offset += p.at[i] * spans[i].step;
    }
    return p;
  }

  // Does the same for an index of the depth.
  __device__ __forceinline__ Place element(unsigned index) const {
    unsigned channel = take(index, channels);
    Place p = tap(index);
    p.offset += channel;
    return p;
  }

  __device__ __forceinline__ bool covers(const Place &corner, const Place &tap) const {
    return (corner.at[0] + tap.at[0] < spans[0].size) & (corner.at[1] + tap.at[1] < spans[1].size) &
           (corner.at[2] + tap.at[2] < spans[2].size);
  }
};

// Where one product of a batch lies in each operand.
struct Offsets {
  unsigned left, right, out;
};

struct Batch {
  int rank;
  struct {
    Divisor size;
    Offsets step;
  } axes[6];  // the innermost first

  __device__ __forceinline__ Offsets locate(unsigned index) const {
    Offsets o = {};
#pragma unroll
    for (int i = 0; i < 6; i++) {
      if (i >= rank) break;
      unsigned at = take(index, axes[i].size);
      o = {o.left + at * axes[i].step.left, o.right + at * axes[i].step.right, o.out + at * axes[i].step.out};
    }
    return o;
  }
};

// A right operand that is read through strides.
struct Factor {
  unsigned tap_step, channel_step, group_step;
  Divisor filters;  // The columns are these, once, or for a ConvTranspose once for each of its taps.
  unsigned filter_step, repeat_step;

  __device__ __forceinline__ unsigned column(unsigned group, unsigned col) const {
    unsigned filter = take(col, filters);
    return group * group_step + filter * filter_step + col * repeat_step;
  }
};

// A packed right operand is blocks of 32 by 32, filled up with zeros: a panel of 32 columns is one
// block for each slab of its depth. Within a block, the columns take turns, each with a run of its depth.
constexpr int block_side = 32;

struct Product {
  const float *left;
  const void *right;
  Epilogue epilogue;
  Window window;
  Batch batch;  // whose steps count whole matrices in a packed right operand
  Divisor groups;
  int rows, cols, depth;  // of one group
  unsigned out_step;      // between rows

  __device__ __forceinline__ int slabs() const { return (depth + block_side - 1) / block_side; }
  __device__ __forceinline__ int panels() const { return (cols + block_side - 1) / block_side; }
};
