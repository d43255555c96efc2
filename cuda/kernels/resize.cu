// Resize. One kernel tabulates what the outputs along an axis are made of, as ops.Sampling says, and
// the other reads the tables of all the axes.

#include "elements.cuh"
#include "walk.cuh"

struct Sampling {
    int *firsts;     // of each output's run of inputs, or -1 for one that lies outside
    float *weights;  // taps for each output
    double base, shift, span, size, scale, back;
    double nudge, stretch, cubic_a;
    long long reach;
    int in, out, taps;
    int crops, nearest, rounds_up, cubic, exclude_outside;
};

// No product is added to anything, so nothing fuses, and this rounds as the host does.
template <typename F>
__device__ __forceinline__ double locate(const Sampling &s, int i) {
    return F(s.base) + (F(i) + F(s.shift)) * F(s.span) * F(s.size) / F(s.scale) - F(s.back);
}

__device__ __forceinline__ double weight(const Sampling &s, long long at, double x) {
    if (s.exclude_outside && (at < 0 || at >= s.in)) return 0;
    double d = fabs(at - x) / s.stretch, a = s.cubic_a;
    if (!s.cubic) return fmax(0.0, 1 - d);
    return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : d < 2 ? a * (((d - 5) * d + 8) * d - 4) : 0;
}

__device__ __forceinline__ int within(long long at, int highest) { return min(max(at, 0LL), (long long)highest); }

// What would lie beyond an edge repeats that edge, unless it is excluded.
__device__ __forceinline__ int weigh(const Sampling &s, float *weights, double x) {
    long long lowest = (long long)floor(x) + 1 - s.reach, end = lowest + 2 * s.reach;
    int first = within(lowest, s.in - s.taps);
    double total = 0;
#pragma unroll 1
    for (long long at = lowest; at < end; at++) total += weight(s, at, x);
#pragma unroll 1
    for (int tap = 0; tap < s.taps; tap++) weights[tap] = 0;
#pragma unroll 1
    for (long long at = lowest; at < end; at++) weights[within(at, s.in - 1) - first] += float(weight(s, at, x) / total);
    return first;
}

extern "C" __global__ void __launch_bounds__(walkers) resize_samples(Sampling s) {
    unsigned i = walker();
    if (i >= s.out) return;
    double x = s.nearest ? locate<float>(s, i) : locate<double>(s, i);
    if (s.crops && !(x >= 0 && x <= s.in - 1)) s.firsts[i] = -1;
    else if (s.nearest) s.firsts[i] = within(s.rounds_up ? ceil(x + s.nudge) : floor(x + s.nudge), s.in - 1);
    else s.firsts[i] = weigh(s, s.weights + size_t(i) * s.taps, x);
}

struct ResizedAxis {
    const int *firsts;  // null where the axis is unchanged
    const float *weights;
    Divisor out, taps;
    int stride;
};

struct Resize {
    void *y;
    const void *x;
    Bits outside;
    int unit, size;
    unsigned count, taps;  // the product of those of the axes
    int rank;
    ResizedAxis axes[max_rank];  // from the innermost on
};

// With one tap, a unit is any elements. Otherwise it is up to four floats.
extern "C" __global__ void __launch_bounds__(walkers) resize(Resize args) {
    unsigned i = walker(), rest = i, corner = 0, places[max_rank] = {};
    if (i >= args.count) return;
#pragma unroll
    for (int axis = 0; axis < max_rank; axis++) {
        if (axis >= args.rank) break;
        const ResizedAxis &a = args.axes[axis];
        places[axis] = take(rest, a.out);
        int first = a.firsts ? a.firsts[places[axis]] : places[axis];
        if (first < 0) return store_unit(args.y, args.unit, i, repeated(args.outside, args.size));
        corner += first * a.stride;
    }
    if (args.taps == 1) return store_unit(args.y, args.unit, i, load_unit(args.x, args.unit, corner));
    float4 sum{};
#pragma unroll 1
    for (unsigned taps = 0; taps < args.taps; taps++) {
        unsigned at = corner, rest = taps;
        float weight = 1;
#pragma unroll
        for (int axis = 0; axis < max_rank; axis++) {
            if (axis >= args.rank) break;
            const ResizedAxis &a = args.axes[axis];
            if (a.taps.value == 1) continue;
            unsigned tap = take(rest, a.taps);
            at += tap * a.stride, weight *= a.weights[size_t(places[axis]) * a.taps.value + tap];
        }
        Unit x = load_unit(args.x, args.unit, at);
        sum.x += weight * as_float(x.x), sum.y += weight * as_float(x.x >> 32);
        sum.z += weight * as_float(x.y), sum.w += weight * as_float(x.y >> 32);
    }
    store_unit(args.y, args.unit, i, {bits_of(sum.x) | bits_of(sum.y) << 32, bits_of(sum.z) | bits_of(sum.w) << 32});
}
