// Softmax and normalization of lines that are strided, or too long for registers. They are read twice: to
// measure them, and to write the result. A block takes neighbouring lines, and its threads take turns at those
// first. A long line is cut into pieces, one for each blockIdx.y, which one launch measures and a second writes.
#include "teams.cuh"
#include "walk.cuh"

constexpr int batch = 8;  // elements that a thread has in flight

// What is known of some elements of a line.
struct Figures {
  float centre, sum, count;
};

// The tensor is items, each of which is steps, each of which has one run of each of the item's lines.
struct Lines {
  float *y;
  const float *x;
  Figures *pieces;  // by item, piece and line; null for lines of one piece
  Divisor run, blocks;
  unsigned lines, length;  // of an item, and of a line
  unsigned side_bits;      // A block takes 2 to this power of lines.
  unsigned piece;          // elements
  int measured;            // the pieces have their figures
};

// The centre is the peak, and the sum is of powers.
struct Powers {
  static __device__ __forceinline__ Figures none() { return {lowest, 0, 0}; }

  static __device__ __forceinline__ Figures of(const float (&x)[batch], int count) {
    Figures f = none();
#pragma unroll
    for (int i = 0; i < batch; i++) f.centre = i < count ? fmaxf(f.centre, x[i]) : f.centre;
#pragma unroll
    for (int i = 0; i < batch; i++) f.sum += i < count ? expf(x[i] - f.centre) : 0.0f;
    return f;
  }

  static __device__ __forceinline__ Figures join(Figures a, Figures b) {
    const float peak = fmaxf(a.centre, b.centre);
    return {peak, a.sum * expf(a.centre - peak) + b.sum * expf(b.centre - peak), 0};
  }
};

// The centre is the mean, if there is to be one, and the sum is of squares about it.
struct Moments {
  bool centres;

  static __device__ __forceinline__ Figures none() { return {0, 0, 0}; }

  __device__ __forceinline__ Figures of(const float (&x)[batch], int count) const {
    Figures f = {0, 0, (float)count};
#pragma unroll
    for (int i = 0; i < batch; i++) f.centre += i < count ? x[i] : 0.0f;
    f.centre = centres ? __fdividef(f.centre, f.count) : 0.0f;
#pragma unroll
    for (int i = 0; i < batch; i++) f.sum += i < count ? (x[i] - f.centre) * (x[i] - f.centre) : 0.0f;
    return f;
  }

  static __device__ __forceinline__ Figures join(Figures a, Figures b) {
    const float count = a.count + b.count, gap = b.centre - a.centre, pull = gap * __fdividef(b.count, fmaxf(count, 1));
    return {a.centre + pull, a.sum + b.sum + pull * a.count * gap, count};
  }
};

// A thread's part of a line.
struct Seat {
  const Lines &l;
  unsigned side, team, member, item, line, start;
  bool idle;

  __device__ __forceinline__ Seat(const Lines &l) : l(l), side(1 << l.side_bits), team(walkers >> l.side_bits), member(threadIdx.x >> l.side_bits) {
    item = blockIdx.x;
    line = take(item, l.blocks) * side + (threadIdx.x & (side - 1));
    idle = line >= l.lines, line = min(line, l.lines - 1);
    start = item * l.lines * l.length + line * l.run.value;
  }

  __device__ __forceinline__ unsigned at(unsigned place) const {
    const unsigned within = take(place, l.run);
    return start + place * (l.lines * l.run.value) + within;
  }

  // Calls f for each batch of the piece, with its elements less the origin, where they lie, and how many they are.
  template <typename F>
  __device__ __forceinline__ void each(float origin, F f) const {
    const unsigned end = idle ? 0 : min((blockIdx.y + 1) * l.piece, l.length);
#pragma unroll 1
    for (unsigned first = blockIdx.y * l.piece + member; first < end; first += batch * team) {
      float x[batch];
      unsigned places[batch];
#pragma unroll
      for (int i = 0; i < batch; i++) x[i] = __ldg(l.x + (places[i] = at(min(first + i * team, end - 1)))) - origin;
      f(x, places, (int)min(batch, (end - first - 1) / team + 1));
    }
  }

  // Finds the figures of the whole line, or returns false if this launch only measures pieces.
  template <typename Kind>
  __device__ __forceinline__ bool measure(Kind kind, float origin, Figures &f) const {
    __shared__ Figures slots[walkers];
    const unsigned pieces = item * gridDim.y * l.lines + line;
    f = kind.none();
    if (l.measured) {
#pragma unroll 1
      for (unsigned i = member; i < gridDim.y; i += team) f = kind.join(f, l.pieces[pieces + i * l.lines]);
    } else {
      each(origin, [&](const float(&x)[batch], const unsigned(&)[batch], int count) { f = kind.join(f, kind.of(x, count)); });
    }
#pragma unroll 1
    for (unsigned reach = 16; reach >= side; reach /= 2) {
      f = kind.join(f, {__shfl_xor_sync(~0u, f.centre, reach), __shfl_xor_sync(~0u, f.sum, reach), __shfl_xor_sync(~0u, f.count, reach)});
    }
    slots[threadIdx.x] = f;
    __syncthreads();
    const unsigned own = threadIdx.x & (side - 1), step = max(side, 32);
    f = slots[own];
#pragma unroll 1
    for (unsigned i = own + step; i < walkers; i += step) f = kind.join(f, slots[i]);
    if (!l.pieces || l.measured) return true;
    if (member == 0 && !idle) l.pieces[pieces + blockIdx.y * l.lines] = f;
    return false;
  }

  // Writes result(element less the origin, where it lies) for each element of the piece.
  template <typename F>
  __device__ __forceinline__ void write(float origin, F result) const {
    each(origin, [&](float(&x)[batch], const unsigned(&places)[batch], int count) {
#pragma unroll
      for (int i = 0; i < batch; i++) x[i] = result(x[i], places[i]);
#pragma unroll
      for (int i = 0; i < batch; i++) {
        if (i < count) l.y[places[i]] = x[i];
      }
    });
  }
};

struct SoftmaxLines {
  Lines lines;
  int logarithm;
};

extern "C" __global__ void __launch_bounds__(walkers) softmax_lines(const SoftmaxLines args) {
  const Seat seat(args.lines);
  Figures f;
  if (!seat.measure(Powers(), 0, f)) return;
  const float figure = args.logarithm ? logf(f.sum) : 1.0f / f.sum;
  seat.write(f.centre, [&](float x, unsigned) { return args.logarithm ? x - figure : expf(x) * figure; });
}

struct NormalizeLines {
  Lines lines;
  const float *scale, *bias;  // The bias may be null.
  Divisor groups;             // If it is not 0, lines take turns at so many scales. Else the walks find them.
  Walk scales, biases;
  float epsilon;
  int centres;
};

// A line is measured from its first element, so that a large mean costs no precision.
extern "C" __global__ void __launch_bounds__(walkers) normalize_lines(const NormalizeLines args) {
  const Seat seat(args.lines);
  const float origin = args.centres ? __ldg(args.lines.x + seat.start) : 0.0f;
  Figures f;
  if (!seat.measure(Moments{args.centres != 0}, origin, f)) return;
  const float gain = 1.0f / sqrtf(f.sum / args.lines.length + args.epsilon);
  if (args.groups.value) {
    unsigned line = seat.item * args.lines.lines + seat.line;
    const unsigned group = take(line, args.groups);
    const float factor = gain * args.scale[group], bias = args.bias[group];
    seat.write(origin, [&](float x, unsigned) { return (x - f.centre) * factor + bias; });
    return;
  }
  seat.write(origin, [&](float x, unsigned at) {
    return (x - f.centre) * gain * __ldg(args.scale + offset(args.scales, at)) + (args.bias ? __ldg(args.bias + offset(args.biases, at)) : 0.0f);
  });
}

struct NormalizeChannels {
  float *y;
  const float *x, *scale, *bias, *mean, *variance;
  Walk channels;
  unsigned count;
  float epsilon;
};

// Applies statistics that are given.
extern "C" __global__ void __launch_bounds__(walkers) normalize_channels(const NormalizeChannels args) {
  const unsigned i = walker();
  if (i >= args.count) return;
  const int c = offset(args.channels, i);
  args.y[i] = (args.x[i] - args.mean[c]) * (args.scale[c] / sqrtf(args.variance[c] + args.epsilon)) + args.bias[c];
}
