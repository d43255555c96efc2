// Conversions between element types, each of which rounds once. A thread converts four neighbours.

#include "elements.cuh"
#include "walk.cuh"

struct Cast {
    void *y;
    const void *x;
    Element to, from;
    unsigned count;
};

__device__ __forceinline__ float from_half(Bits bits) {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"((unsigned short)bits));
    return x;
}

__device__ __forceinline__ Bits to_half(float x) {
    unsigned short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
}

// The instruction for this needs compute_80.
__device__ __forceinline__ Bits to_bfloat(float x) {
    unsigned bits = __float_as_uint(x);
    return isnan(x) ? bits >> 16 | 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

__device__ __forceinline__ float truncated(float x) { return x; }
__device__ __forceinline__ float truncated(double x) { return __double2float_rz(x); }
__device__ __forceinline__ float truncated(long long x) { return __ll2float_rz(x); }
__device__ __forceinline__ float truncated(Bits x) { return __ull2float_rz(x); }

// Returns a float that rounds to 16 bits as x itself does: its last bit tells whether any was lost.
template <typename W>
__device__ __forceinline__ float rounded_to_odd(W x) {
    float kept = truncated(x);
    return __uint_as_float(__float_as_uint(kept) | (W(kept) != x));
}

// The standard leaves open what becomes of NaN, and of what 64 bits cannot hold. This does as x86-64 does.
template <typename F>
__device__ __forceinline__ Bits integer_of(F x, Type to) {
    if (x >= F(-0x1p63) && x < F(0x1p63)) return (long long)x;
    return to == Type::uint64 && x > 0 && x < F(0x1p64) ? Bits(x) : Bits(1) << 63;
}
__device__ __forceinline__ Bits integer_of(long long x, Type) { return x; }
__device__ __forceinline__ Bits integer_of(Bits x, Type) { return x; }

template <typename W>
__device__ __forceinline__ Bits encode(W x, Type to) {
    switch (to) {
        case Type::float32: return bits_of(float(x));
        case Type::float64: return __double_as_longlong(double(x));
        case Type::float16: return to_half(rounded_to_odd(x));
        case Type::bfloat16: return to_bfloat(rounded_to_odd(x));
        case Type::boolean: return x != 0;
        default: return integer_of(x, to);
    }
}

__device__ __forceinline__ Bits convert(Bits bits, const Element &from, Type to) {
    float x;
    switch (from.type) {
        case Type::float32: x = as_float(bits); break;
        case Type::float16: x = from_half(bits); break;
        case Type::bfloat16: x = as_float(bits << 16); break;
        case Type::float64: return encode(__longlong_as_double(bits), to);
        case Type::uint64: return encode(bits, to);
        default: return encode(whole(bits, from), to);
    }
    return encode(x, to);
}

extern "C" __global__ void __launch_bounds__(walkers) cast(Cast args) {
    unsigned first = 4 * walker();
    if (first >= args.count) return;
    Four v = load_four(args.x, args.from.size, first, args.count);
    Type from = args.from.type, to = args.to.type;
    // A model in float16 has these two around each node that is not widened with its neighbours.
    if (from == Type::float16 && to == Type::float32) {
#pragma unroll
        for (int i = 0; i < 4; i++) v.push(bits_of(from_half(v.x)));
    } else if (from == Type::float32 && to == Type::float16) {
#pragma unroll
        for (int i = 0; i < 4; i++) v.push(to_half(as_float(v.x)));
    } else if (from != to) {
#pragma unroll 1
        for (int i = 0; i < 4; i++) v.push(convert(v.x, args.from, to));
    }
    store_four(args.y, args.to.size, first, args.count, v);
}
