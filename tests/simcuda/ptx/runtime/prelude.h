// The types and functions that the instructions' C is written in. It follows abi.h in each translation.

typedef signed char s8;
typedef short s16;
typedef int s32;
typedef long long s64;
typedef __int128 s128;
typedef unsigned __int128 u128;
typedef float f32;
typedef double f64;

// A register has a member for each type that an instruction may take it as.
typedef union { u8 u8; s8 s8; u16 u16; s16 s16; u32 u32; s32 s32; f32 f32; } reg32;
typedef union { u8 u8; s8 s8; u16 u16; s16 s16; u32 u32; s32 s32; f32 f32; u64 u64; s64 s64; f64 f64; } reg64;

static struct services machine;

#define f32_of(bits) ((reg32){.u32 = (bits)}.f32)
#define f64_of(bits) ((reg64){.u64 = (bits)}.f64)
#define bits_of(x) ((reg32){.f32 = (x)}.u32)

// The values of MXCSR that round in each direction.
enum { round_rn = 0x1f80, round_rm = 0x3f80, round_rp = 0x5f80, round_rz = 0x7f80 };
#define set_rounding __builtin_ia32_ldmxcsr
// Keeps the compiler from folding arithmetic, or moving it across set_rounding.
#define opaque(x) ({ __auto_type value = (x); __asm__ volatile("" : "+m"(value)); value; })

#define fma_f32 __builtin_fmaf
#define fma_f64 __builtin_fma
#define abs_f32 __builtin_fabsf
#define abs_f64 __builtin_fabs
#define sqrt_f32 __builtin_sqrtf
#define sqrt_f64 __builtin_sqrt
#define copysign_f32 __builtin_copysignf
#define copysign_f64 __builtin_copysign

static inline f32 flush(f32 x) { return abs_f32(x) < 0x1p-126f ? copysign_f32(0, x) : x; }
static inline f64 saturate(f64 x) { return x > 1 ? 1 : x > 0 ? x : 0; }
static inline f64 upper_word(f64 x) { return f64_of((reg64){.f64 = x}.u64 >> 32 << 32); }

// A NaN loses to a number, and -0 is less than +0.
static inline f64 minimum(f64 a, f64 b) { return b != b || a < b || (a == b && __builtin_signbit(a)) ? a : b; }
static inline f64 maximum(f64 a, f64 b) { return b != b || a > b || (a == b && __builtin_signbit(b)) ? a : b; }

static inline s128 lowest(int bits, int is_signed) { return is_signed ? -((s128)1 << (bits - 1)) : 0; }
static inline s128 highest(int bits, int is_signed) { return ((s128)1 << (bits - is_signed)) - 1; }

static inline s128 clamp(s128 x, int bits, int is_signed) {
    s128 low = lowest(bits, is_signed), high = highest(bits, is_signed);
    return x < low ? low : x > high ? high : x;
}

// x is whole. A NaN gives 0, or the top bit alone where either type has 64 bits.
static inline s128 to_integer(f64 x, int source_bits, int bits, int is_signed) {
    if (x != x) return source_bits == 64 || bits == 64 ? (s128)1 << (bits - 1) : 0;
    if (abs_f64(x) < 0x1p63) return clamp((s64)x, bits, is_signed);
    return x < 0 ? lowest(bits, is_signed) : x < 0x1p64 ? clamp((u64)x, bits, is_signed) : highest(bits, is_signed);
}

typedef union { u16 bits; _Float16 value; } half;
static inline f32 from_f16(u16 x) { return (half){.bits = x}.value; }
static inline u16 f16_from_f32(f32 x) { return x != x ? 0x7fff : (half){.value = x}.bits; }
static inline u16 f16_from_f64(f64 x) { return x != x ? 0x7fff : (half){.value = x}.bits; }

static inline u16 bf16_from_f32(f32 x) {
    u32 bits = bits_of(x);
    return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

// Ties go away from zero.
static inline u32 tf32_from_f32(f32 x) { return (x != x ? 0x7fffffff : bits_of(x) + 0x1000) & ~0x1fffu; }

static inline u64 low_bits(u32 count) { return count < 64 ? (1ULL << count) - 1 : ~0ULL; }

// A signed x comes sign-extended, which supplies the bits beyond its top.
static inline u64 extract_field(s128 x, u8 start, u8 length, int is_signed) {
    if (!length) return 0;
    u32 last = start + length - 1;
    u64 field = x >> (start < 64 ? start : 64) & low_bits(length);
    return is_signed && x >> (last < 64 ? last : 64) & 1 ? field | ~low_bits(length) : field;
}

static inline u64 insert_field(u64 field, u64 into, u8 start, u8 length) {
    if (start >= 64) return into;
    u64 mask = low_bits(length) << start;
    return (into & ~mask) | (field << start & mask);
}

static inline u32 bit_length(u64 x) { return x ? 64 - __builtin_clzll(x) : 0; }

static inline u64 reverse_bits(u64 x, int bits) {
    u64 reversed = 0;
    for (int i = 0; i < bits; i++) reversed = reversed << 1 | (x >> i & 1);
    return reversed;
}

static inline u32 permute_bytes(u32 a, u32 b, u32 selectors) {
    u32 result = 0;
    for (int i = 0; i < 4; i++, selectors >>= 4) {
        s8 byte = ((u64)b << 32 | a) >> 8 * (selectors & 7);
        result |= (u32)(u8)(selectors & 8 ? byte >> 7 : byte) << 8 * i;
    }
    return result;
}

static inline u32 truth_table(u32 a, u32 b, u32 c, u32 table) {
    u32 result = 0;
    for (int row = 0; row < 8; row++)
        if (table >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    return result;
}
