/* Loops that run at one processor's limits. Each returns a sum, which keeps it from being dropped. */
#include <stddef.h>
#include <unistd.h>

#if defined(__AVX512F__)
#define LANES 16
#elif defined(__AVX__)
#define LANES 8
#else
#define LANES 4
#endif

/* Enough independent sums to hide an FMA's latency, and enough streams to hide the memory's. */
enum { SUMS = LANES == 8 ? 12 : 24, STREAMS = 4 };

typedef float vector __attribute__((vector_size(LANES * sizeof(float)), aligned(4)));

long cache_bytes(void) { return sysconf(_SC_LEVEL3_CACHE_SIZE); }

static float total(const vector *sums, int count) {
    float sum = 0;
    for (int i = 0; i < count; i++) {
        for (int lane = 0; lane < LANES; lane++) sum += sums[i][lane];
    }
    return sum;
}

float multiply_add(size_t flops) {
    vector sums[SUMS];
    for (int i = 0; i < SUMS; i++) sums[i] = (vector){0} + (float)(flops + i);
    for (size_t done = 0; done < flops; done += 2 * LANES * SUMS) {
#pragma GCC unroll 24
        for (int i = 0; i < SUMS; i++) sums[i] = sums[i] * 0.75f + 1;
    }
    return total(sums, SUMS);
}

float read_memory(const vector *data, size_t bytes) {
    vector sums[STREAMS] = {0};
    size_t length = bytes / sizeof *data / STREAMS;
    for (size_t at = 0; at < length; at++) {
#pragma GCC unroll 4
        for (int i = 0; i < STREAMS; i++) sums[i] += data[i * length + at];
    }
    return total(sums, STREAMS);
}
