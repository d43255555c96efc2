// Elements whose type is an argument of the kernel. All threads take the same branch on it, so one
// kernel serves every type, and still waits only for memory.
#pragma once

using Bits = unsigned long long;

// Numbered as tensor.Type is.
enum class Type : int {
    float32 = 1, uint8, int8, uint16, int16, int32, int64, boolean = 9, float16, float64, uint32, uint64, bfloat16 = 16,
};

struct Element {
    Type type;
    int size;
};

// Returns the value of an integer or a bool.
__device__ __forceinline__ long long whole(Bits bits, const Element &e) {
    if (e.type == Type::boolean) return bits != 0;
    if (e.type == Type::int8) return (signed char)bits;
    if (e.type == Type::int16) return (short)bits;
    return e.type == Type::int32 ? (int)bits : (long long)bits;
}

__device__ __forceinline__ Bits load(const void *data, int size, size_t i) {
    if (size == 4) return ((const unsigned *)data)[i];
    if (size == 8) return ((const Bits *)data)[i];
    if (size == 1) return ((const unsigned char *)data)[i];
    return ((const unsigned short *)data)[i];
}

__device__ __forceinline__ void store(void *data, int size, size_t i, Bits bits) {
    if (size == 4) ((unsigned *)data)[i] = bits;
    else if (size == 8) ((Bits *)data)[i] = bits;
    else if (size == 1) ((unsigned char *)data)[i] = bits;
    else ((unsigned short *)data)[i] = bits;
}

// A unit is neighbouring elements that move together: 1, 2, 4, 8 or 16 bytes.
using Unit = ulonglong2;

__device__ __forceinline__ Unit load_unit(const void *data, int size, size_t i) {
    if (size == 16) return ((const Unit *)data)[i];
    return {load(data, size, i), 0};
}

__device__ __forceinline__ void store_unit(void *data, int size, size_t i, Unit unit) {
    if (size == 16) ((Unit *)data)[i] = unit;
    else store(data, size, i, unit.x);
}

// Returns the unit that is full of one element.
__device__ __forceinline__ Unit repeated(Bits bits, int size) {
    if (size < 2) bits |= bits << 8;
    if (size < 4) bits |= bits << 16;
    if (size < 8) bits |= bits << 32;
    return {bits, bits};
}

// The bits of four neighbours. A loop that is not unrolled would index an array in local memory, so
// it takes them from the front of this queue, and pushes its results at the back.
struct Four {
    Bits x, y, z, w;

    __device__ Bits push(Bits last = 0) {
        Bits first = x;
        x = y, y = z, z = w, w = last;
        return first;
    }
};

// Loads from a place that is a multiple of 4.
__device__ __forceinline__ Four load_four(const void *data, int size, unsigned first) {
    if (size == 4) {
        uint4 v = ((const uint4 *)data)[first / 4];
        return {v.x, v.y, v.z, v.w};
    }
    if (size == 8) {
        const ulonglong2 *pairs = (const ulonglong2 *)data + first / 2;
        ulonglong2 low = pairs[0], high = pairs[1];
        return {low.x, low.y, high.x, high.y};
    }
    if (size == 1) {
        uchar4 v = ((const uchar4 *)data)[first / 4];
        return {v.x, v.y, v.z, v.w};
    }
    ushort4 v = ((const ushort4 *)data)[first / 4];
    return {v.x, v.y, v.z, v.w};
}

// The last of the count elements stands for those after it.
__device__ __forceinline__ Four load_four(const void *data, int size, unsigned first, unsigned count) {
    if (first + 4 <= count) return load_four(data, size, first);
    Four v{};
#pragma unroll 1
    for (int i = 0; i < 4; i++) v.push(load(data, size, min(first + i, count - 1)));
    return v;
}

__device__ __forceinline__ void store_four(void *data, int size, unsigned first, unsigned count, Four v) {
    if (first + 4 > count) {
#pragma unroll 1
        for (unsigned i = first; i < count; i++) store(data, size, i, v.push());
    } else if (size == 4) {
        ((uint4 *)data)[first / 4] = make_uint4(v.x, v.y, v.z, v.w);
    } else if (size == 8) {
        ulonglong2 *pairs = (ulonglong2 *)data + first / 2;
        pairs[0] = {v.x, v.y}, pairs[1] = {v.z, v.w};
    } else if (size == 1) {
        ((uchar4 *)data)[first / 4] = make_uchar4(v.x, v.y, v.z, v.w);
    } else {
        ((ushort4 *)data)[first / 4] = make_ushort4(v.x, v.y, v.z, v.w);
    }
}

__device__ __forceinline__ float as_float(Bits bits) { return __uint_as_float(bits); }
__device__ __forceinline__ Bits bits_of(float x) { return __float_as_uint(x); }

// Unlike fmaxf and fminf, these give NaN if either is.
__device__ __forceinline__ float greatest(float a, float b) { return isnan(a) || isnan(b) ? a + b : fmaxf(a, b); }
__device__ __forceinline__ float least(float a, float b) { return isnan(a) || isnan(b) ? a + b : fminf(a, b); }
