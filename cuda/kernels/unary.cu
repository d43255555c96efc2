// Functions of one float32. A thread computes four neighbours.

#include "activation.cuh"
#include "elements.cuh"
#include "walk.cuh"

// Those that no product fuses. The order is that of the constants in unary.go.
enum class Rare : int { sign, softsign, celu, threshold, shrink, tan, asin, acos, atan, sinh, cosh, asinh, acosh, atanh };

struct RareFunction {
    Rare kind;
    float a, b;
};

template <typename F>
struct Unary {
    void *y;
    const void *x;
    unsigned count;
    F function;
};

__device__ __forceinline__ float compute(const RareFunction &f, float x) {
    switch (f.kind) {
        case Rare::sign: return x > 0 ? 1.0f : x < 0 ? -1.0f : x;
        case Rare::softsign: return x / (1 + fabsf(x));
        case Rare::celu: return x < 0 ? f.a * expm1f(x / f.a) : x;
        case Rare::threshold: return x > f.a ? x : 0.0f;
        case Rare::shrink: return x < -f.a ? x + f.b : x > f.a ? x - f.b : 0.0f;
        case Rare::tan: return tanf(x);
        case Rare::asin: return asinf(x);
        case Rare::acos: return acosf(x);
        case Rare::atan: return atanf(x);
        case Rare::sinh: return sinhf(x);
        case Rare::cosh: return coshf(x);
        case Rare::asinh: return asinhf(x);
        case Rare::acosh: return acoshf(x);
        default: return atanhf(x);
    }
}

__device__ __forceinline__ float4 activate(const RareFunction &f, float4 v) {
#pragma unroll 1
    for (int i = 0; i < 4; i++) v = make_float4(v.y, v.z, v.w, compute(f, v.x));
    return v;
}

template <typename F>
__device__ __forceinline__ void apply(const Unary<F> &args) {
    unsigned first = 4 * walker();
    if (first >= args.count) return;
    Four x = load_four(args.x, 4, first, args.count);
    float4 y = activate(args.function, make_float4(as_float(x.x), as_float(x.y), as_float(x.z), as_float(x.w)));
    store_four(args.y, 4, first, args.count, {bits_of(y.x), bits_of(y.y), bits_of(y.z), bits_of(y.w)});
}

extern "C" __global__ void __launch_bounds__(walkers) unary_activation(Unary<Activation> args) { apply(args); }
extern "C" __global__ void __launch_bounds__(walkers) unary_rare(Unary<RareFunction> args) { apply(args); }
