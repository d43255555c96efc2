// Tensors that have no data for input.

#include "elements.cuh"
#include "walk.cuh"

struct Sequence {
    void *y;
    Bits start, delta;  // those of doubles for a range of floats, and else of integers
    unsigned count;
    int size, is_float;
};

// Writes start + i·delta, and so with a delta of 0 any bits.
extern "C" __global__ void __launch_bounds__(walkers) sequence(Sequence args) {
    unsigned first = 4 * walker();
    if (first >= args.count) return;
    Four v{};
#pragma unroll
    for (unsigned i = first; i < first + 4; i++) {
        Bits bits = args.start + i * args.delta;
        if (args.is_float) {
            double x = __dadd_rn(__longlong_as_double(args.start), __dmul_rn(i, __longlong_as_double(args.delta)));
            bits = args.size == 8 ? __double_as_longlong(x) : bits_of(float(x));
        }
        v.push(bits);
    }
    store_four(args.y, args.size, first, args.count, v);
}
