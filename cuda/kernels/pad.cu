// Copies that have a border, or a part that is cleared.

#include "elements.cuh"
#include "walk.cuh"

// The order is that of padModes in pad.go.
enum class Border : int { constant, reflect, edge, wrap };

struct PaddedAxis {
    Divisor padded;
    int before, size, stride;
};

struct Pad {
    void *y;
    const void *x, *value;  // The value is null for 0.
    int unit, value_size;
    unsigned count, origin;
    Border border;
    int rank;
    PaddedAxis axes[max_rank];  // from the innermost on
};

// Returns the place that one beyond an edge repeats.
__device__ __forceinline__ unsigned repeat(Border border, int place, unsigned size) {
    if (border == Border::edge || size == 1) return place < 0 ? 0 : size - 1;
    unsigned period = border == Border::wrap ? size : 2 * (size - 1), phase = unsigned(abs(place)) % period;
    bool mirrored = border == Border::wrap ? place < 0 && phase > 0 : phase >= size;
    return mirrored ? period - phase : phase;
}

extern "C" __global__ void __launch_bounds__(walkers) pad(Pad args) {
    unsigned i = walker(), rest = i, at = args.origin;
    if (i >= args.count) return;
    bool outside = false;
#pragma unroll
    for (int axis = 0; axis < max_rank; axis++) {
        if (axis >= args.rank) break;
        const PaddedAxis &a = args.axes[axis];
        int place = take(rest, a.padded) - a.before;
        if (place < 0 || place >= a.size) {
            if (args.border == Border::constant) outside = true;
            else place = repeat(args.border, place, a.size);
        }
        at += unsigned(place) * a.stride;
    }
    Unit unit{};
    if (!outside) unit = load_unit(args.x, args.unit, at);
    else if (args.value) unit = repeated(load(args.value, args.value_size, 0), args.value_size);
    store_unit(args.y, args.unit, i, unit);
}

struct Triangle {
    void *y;
    const void *x;
    const long long *diagonal;  // or null for 0
    Divisor columns, rows;
    unsigned count;
    int size, upper;
};

extern "C" __global__ void __launch_bounds__(walkers) triangle(Triangle args) {
    unsigned i = walker(), rest = i;
    if (i >= args.count) return;
    int column = take(rest, args.columns), row = take(rest, args.rows);
    long long diagonal = args.diagonal ? *args.diagonal : 0;
    bool kept = args.upper ? column - row >= diagonal : column - row <= diagonal;
    store(args.y, args.size, i, kept ? load(args.x, args.size, i) : 0);
}
