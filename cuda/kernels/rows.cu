// Softmax and normalization of dense rows that fit in the registers of a team of threads, and so are read
// once. A team is blockDim.x threads, and a block has blockDim.y of them.
#include "divisor.cuh"
#include "teams.cuh"

constexpr int held_fours = 4, most_team = 512;

struct Rows {
  float *y;
  const float *x;
  unsigned rows, length;
};

// A thread's elements of a row. They are runs of four if the rows are aligned, and else a team apart.
struct Share {
  unsigned row, length, first, step;
  bool aligned;
  float x[held_fours][4];

  __device__ __forceinline__ Share(const Rows &r, float filler) {
    row = blockIdx.x * blockDim.y + threadIdx.y, length = row < r.rows ? r.length : 0, aligned = r.length % 4 == 0;
    first = aligned ? threadIdx.x * 4 : threadIdx.x, step = aligned ? 1 : blockDim.x;
    load(x, r.x + row * r.length, filler);
  }

  __device__ __forceinline__ unsigned place(int i, int j) const { return first + i * 4 * blockDim.x + j * step; }

  __device__ __forceinline__ void load(float (&to)[held_fours][4], const float *from, float filler) const {
    if (aligned) {
#pragma unroll
      for (int i = 0; i < held_fours; i++) {
        const float4 v = place(i, 0) < length ? *(const float4 *)(from + place(i, 0)) : make_float4(filler, filler, filler, filler);
        to[i][0] = v.x, to[i][1] = v.y, to[i][2] = v.z, to[i][3] = v.w;
      }
      return;
    }
#pragma unroll
    for (int i = 0; i < held_fours * 4; i++) to[i / 4][i % 4] = place(i / 4, i % 4) < length ? from[place(i / 4, i % 4)] : filler;
  }

  // Calls f for each four that holds any element of the row.
  template <typename F>
  __device__ __forceinline__ void each(F f) {
#pragma unroll
    for (int i = 0; i < held_fours; i++) {
      if (place(i, 0) >= length) break;
#pragma unroll
      for (int j = 0; j < 4; j++) f(x[i][j], i, j);
    }
  }

  __device__ __forceinline__ void store(const Rows &r) {
    float *to = r.y + row * r.length;
    if (aligned) {
      each([&](float, int i, int j) {
        if (j == 0) *(float4 *)(to + place(i, 0)) = make_float4(x[i][0], x[i][1], x[i][2], x[i][3]);
      });
      return;
    }
    each([&](float y, int i, int j) {
      if (place(i, j) < length) to[place(i, j)] = y;
    });
  }
};

struct SoftmaxRows {
  Rows rows;
  int logarithm;
};

extern "C" __global__ void __launch_bounds__(most_team) softmax_rows(const SoftmaxRows args) {
  __shared__ float slots[2][32];
  Share s(args.rows, -infinity());
  float peak = lowest, total = 0;
  s.each([&](float x, int, int) { peak = fmaxf(peak, x); });
  peak = across_team(peak, slots[0], Greater());
  s.each([&](float &x, int, int) {
    const float power = expf(x - peak);
    total += power, x = args.logarithm ? x - peak : power;
  });
  total = across_team(total, slots[1], Plus());
  const float factor = args.logarithm ? 1.0f : 1.0f / total, addend = args.logarithm ? -logf(total) : 0.0f;
  s.each([&](float &x, int, int) { x = x * factor + addend; });
  s.store(args.rows);
}

struct NormalizeRows {
  Rows rows;
  const float *scale, *bias;  // The bias may be null.
  Divisor groups;             // If it is not 0, rows take turns at so many scales. Else each column has its own.
  float epsilon;
  int centres;
};

// The variance is taken about a first mean, so that a large one costs no precision. The mean of
// the deviations then corrects what rounding did to that.
extern "C" __global__ void __launch_bounds__(most_team) normalize_rows(const NormalizeRows args) {
  __shared__ float slots[3][32];
  Share s(args.rows, 0);
  float scales[held_fours][4] = {}, biases[held_fours][4] = {};  // They arrive while the row is measured.
  if (!args.groups.value) {
    s.load(scales, args.scale, 0);
    if (args.bias) s.load(biases, args.bias, 0);
  }
  const float share = 1.0f / args.rows.length;
  float mean = 0, shift = 0, squares = 0;
  if (args.centres) {
    s.each([&](float x, int, int) { mean += x; });
    mean = across_team(mean, slots[0], Plus()) * share;
  }
  s.each([&](float &x, int i, int j) {
    x = s.place(i, j) < s.length ? x - mean : 0.0f;
    shift += x, squares += x * x;
  });
  shift = args.centres ? across_team(shift, slots[1], Plus()) * share : 0.0f;
  const float variance = across_team(squares, slots[2], Plus()) * share - shift * shift;
  const float gain = 1.0f / sqrtf((variance < 0 ? 0.0f : variance) + args.epsilon);
  if (args.groups.value) {
    unsigned row = s.row;
    const unsigned group = take(row, args.groups);
    const float factor = gain * args.scale[group], bias = args.bias[group];
    s.each([&](float &x, int, int) { x = (x - shift) * factor + bias; });
  } else {
    s.each([&](float &x, int i, int j) { x = (x - shift) * gain * scales[i][j] + biases[i][j]; });
  }
  s.store(args.rows);
}
