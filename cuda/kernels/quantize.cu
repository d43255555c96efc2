// QuantizeLinear and DequantizeLinear, between float32 and integer codes. A thread takes four neighbours.

#include "elements.cuh"
#include "walk.cuh"

struct Quantize {
    void *y;
    const void *x;
    const float *scales;
    const void *zeros;  // or null
    Element code;
    unsigned count;
    // An element lies at a place along an axis, in a block of such places. A stride is 0 where the
    // parameters do not vary.
    Divisor inner, along, block;
    unsigned inner_stride, block_stride, outer_stride;
    float lowest, highest;
};

struct Parameters {
    float scale;
    long long zero;
};

__device__ __forceinline__ Parameters parameters(const Quantize &args, unsigned i) {
    unsigned at = 0;
    if (args.block_stride) {
        at = take(i, args.inner) * args.inner_stride;
        unsigned block = take(i, args.along);
        take(block, args.block);
        at += block * args.block_stride + i * args.outer_stride;
    }
    return {args.scales[at], args.zeros ? whole(load(args.zeros, args.code.size, at), args.code) : 0};
}

extern "C" __global__ void __launch_bounds__(walkers) quantize(Quantize args) {
    unsigned first = 4 * walker();
    if (first >= args.count) return;
    Four v = load_four(args.x, 4, first, args.count);
#pragma unroll 1
    for (int i = 0; i < 4; i++) {
        Parameters p = parameters(args, min(first + i, args.count - 1));
        float code = rintf(as_float(v.x) / p.scale) + int(p.zero);
        v.push(int(fminf(fmaxf(code, args.lowest), args.highest)));  // NaN becomes the lowest.
    }
    store_four(args.y, args.code.size, first, args.count, v);
}

extern "C" __global__ void __launch_bounds__(walkers) dequantize(Quantize args) {
    unsigned first = 4 * walker();
    if (first >= args.count) return;
    Four v = load_four(args.x, args.code.size, first, args.count);
#pragma unroll 1
    for (int i = 0; i < 4; i++) {
        Parameters p = parameters(args, min(first + i, args.count - 1));
        v.push(bits_of(float(whole(v.x, args.code) - p.zero) * p.scale));
    }
    store_four(args.y, 4, first, args.count, v);
}
