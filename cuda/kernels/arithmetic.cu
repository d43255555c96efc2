// Functions of up to three operands that broadcast. A thread computes four neighbouring outputs.

#include "elements.cuh"
#include "fault.cuh"
#include "walk.cuh"

// The order is that of the constants in arithmetic.go.
enum class Formula : int {
    first, add, subtract, multiply, divide, remainder, power, greatest, least, clip, leaky,
    equal, less, at_most, greater, at_least,
    is_nan, is_infinite,                                                           // of floats
    modulo, magnitude, bit_and, bit_or, bit_xor, shift_left, shift_right, choose,  // of integers
};

struct Operand {
    const void *data;  // null for the constant
    Bits constant;
    Element element;
    int step;  // 1 if each four outputs read four neighbours, 0 if they read one element, or else -1
    Walk walk;
};

struct Arithmetic {
    void *y;
    Operand a, b, c;
    Fault by_zero;
    Formula formula;
    int size;  // of an output
    unsigned count;
};

__device__ __forceinline__ Four fetch(const Operand &o, int size, unsigned first, unsigned count) {
    Bits same = o.constant;
    if (o.data) {
        if (o.step < 0 || first + 4 > count) {
            Four v{};
#pragma unroll 1
            for (int i = 0; i < 4; i++) v.push(load(o.data, size, offset(o.walk, min(first + i, count - 1))));
            return v;
        }
        unsigned at = offset(o.walk, first);
        if (o.step) return load_four(o.data, size, at);
        same = load(o.data, size, at);
    }
    return {same, same, same, same};
}

__device__ __forceinline__ Bits compute(Formula formula, float a, float b, float c) {
    switch (formula) {
        case Formula::add: return bits_of(a + b);
        case Formula::subtract: return bits_of(a - b);
        case Formula::multiply: return bits_of(a * b);
        case Formula::divide: return bits_of(a / b);
        case Formula::remainder: return bits_of(fmodf(a, b));
        case Formula::power: return bits_of(powf(a, b));
        case Formula::greatest: return bits_of(greatest(a, b));
        case Formula::least: return bits_of(least(a, b));
        case Formula::clip: return bits_of(least(greatest(a, b), c));
        case Formula::leaky: return bits_of(a < 0 ? a * b : a);
        case Formula::equal: return a == b;
        case Formula::less: return a < b;
        case Formula::at_most: return a <= b;
        case Formula::greater: return a > b;
        case Formula::at_least: return a >= b;
        case Formula::is_nan: return isnan(a);
        case Formula::is_infinite: return a == b || a == c;  // Each is an infinity that is sought, or NaN.
        default: return bits_of(a);
    }
}

extern "C" __global__ void __launch_bounds__(walkers) arithmetic_floats(Arithmetic args) {
    unsigned first = 4 * walker(), count = args.count;
    if (first >= count) return;
    Four a = fetch(args.a, 4, first, count), b = fetch(args.b, 4, first, count), c = fetch(args.c, 4, first, count);
    if (args.formula == Formula::add || args.formula == Formula::multiply) {  // The commonest skip the switch.
        bool adds = args.formula == Formula::add;
#pragma unroll
        for (int i = 0; i < 4; i++) {
            float x = as_float(a.x), y = as_float(b.push());
            a.push(bits_of(adds ? x + y : x * y));
        }
    } else {
#pragma unroll 1
        for (int i = 0; i < 4; i++) a.push(compute(args.formula, as_float(a.x), as_float(b.push()), as_float(c.push())));
    }
    store_four(args.y, args.size == 1 ? 1 : 4, first, count, a);
}

// A negative exponent truncates towards zero.
__device__ __forceinline__ Bits power(long long base, long long exponent) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    Bits result = 1;
#pragma unroll 1
    for (Bits factor = base, rest = exponent; rest; rest >>= 1, factor *= factor) {
        if (rest & 1) result *= factor;
    }
    return result;
}

__device__ __forceinline__ Bits divide(const Arithmetic &args, long long a, long long b) {
    if (b == 0) {
        raise(args.by_zero, a);
        return 0;
    }
    Bits quotient = b == -1 ? -Bits(a) : a / b;  // The least integer has no negative.
    if (args.formula == Formula::divide) return quotient;
    long long rest = a - quotient * b;
    return args.formula == Formula::modulo && rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

// What may overflow is computed without a sign, and so wraps.
__device__ __forceinline__ Bits compute(const Arithmetic &args, long long a, long long b, long long c) {
    switch (args.formula) {
        case Formula::add: return Bits(a) + b;
        case Formula::subtract: return Bits(a) - b;
        case Formula::multiply: return Bits(a) * b;
        case Formula::divide:
        case Formula::remainder:
        case Formula::modulo: return divide(args, a, b);
        case Formula::power: return power(a, b);
        case Formula::greatest: return max(a, b);
        case Formula::least: return min(a, b);
        case Formula::clip: return min(max(a, b), c);
        case Formula::leaky: return a < 0 ? Bits(a) * b : a;
        case Formula::equal: return a == b;
        case Formula::less: return a < b;
        case Formula::at_most: return a <= b;
        case Formula::greater: return a > b;
        case Formula::at_least: return a >= b;
        case Formula::magnitude: return a < 0 ? -Bits(a) : a;
        case Formula::bit_and: return a & b;
        case Formula::bit_or: return a | b;
        case Formula::bit_xor: return a ^ b;
        case Formula::shift_left: return Bits(b) < 64 ? Bits(a) << b : 0;
        case Formula::shift_right: return Bits(b) < 64 ? Bits(a) >> b : 0;
        case Formula::choose: return a ? b : c;
        default: return a;
    }
}

// Integers and bools are widened to 64 bits. So are the bits of whatever Where chooses among.
extern "C" __global__ void __launch_bounds__(walkers) arithmetic_integers(Arithmetic args) {
    unsigned first = 4 * walker(), count = args.count;
    if (first >= count) return;
    const Element &ea = args.a.element, &eb = args.b.element, &ec = args.c.element;
    Four a = fetch(args.a, ea.size, first, count), b = fetch(args.b, eb.size, first, count), c = fetch(args.c, ec.size, first, count);
#pragma unroll 1
    for (int i = 0; i < 4; i++) a.push(compute(args, whole(a.x, ea), whole(b.push(), eb), whole(c.push(), ec)));
    store_four(args.y, args.size, first, count, a);
}
