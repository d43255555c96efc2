#include "collectives.h"

#include <immintrin.h>

#include <cstring>

#include "memory.h"

namespace simcuda {
namespace {

template <typename Visit>
void each_lane(u32 lanes, Visit visit) {
    for (; lanes; lanes &= lanes - 1) visit(__builtin_ctz(lanes));
}

void synchronize(Warp &warp, u32 lanes) {
    block.now++;
    if (lanes == warp.alive) warp.synced_at = block.now;
    each_lane(lanes, [&](int lane) {
        warp.lanes[lane].synced_at = block.now;
        warp.lanes[lane].synced_with = lanes;
    });
}

void shuffle(collective mode, Warp &warp, u32 lanes) {
    u32 values[warp_size];
    std::memset(values, poison, sizeof values);  // what a lane that takes no part gives is undefined
    each_lane(lanes, [&](int lane) { values[lane] = warp.lanes[lane].words[0]; });
    each_lane(lanes, [&](int lane) {
        u32 *words = warp.lanes[lane].words;
        int b = words[1] & 31, clamp = words[2] & 31, segment = words[2] >> 8 & 31;
        int first = lane & segment, bound = first | (clamp & ~segment);
        int source = mode == shfl_up     ? lane - b
                     : mode == shfl_down ? lane + b
                     : mode == shfl_bfly ? lane ^ b
                                         : first | (b & ~segment);
        bool in_range = mode == shfl_up ? source >= bound : source <= bound;
        words[0] = values[in_range ? source : lane];
        words[1] = in_range;
    });
}

void vote(collective mode, Warp &warp, u32 lanes) {
    u32 ballot = 0;
    each_lane(lanes, [&](int lane) { ballot |= warp.lanes[lane].words[0] << lane; });
    bool all = ballot == lanes, any = ballot != 0;
    u32 result = mode == vote_all ? all : mode == vote_any ? any : mode == vote_uni ? all || !any : ballot;
    each_lane(lanes, [&](int lane) { warp.lanes[lane].words[0] = result; });
}

// Lane 8m + r gives the address of row r of matrix m. Lane 4g + t gets elements 2t and 2t + 1 of
// row g of each matrix, or of its column g.
void load_matrices(Warp &warp) {
    u32 count = warp.lanes[0].words[2], transposed = warp.lanes[0].words[3];
    // Before sm_80 even the addresses that are not used must be valid.
    u32 checked = block.code->target < 80 ? warp_size : 8 * count;
    u16 rows[warp_size][8];
    Thread *running = block.current;
    for (u32 lane = 0; lane < checked; lane++) {
        const Thread &giver = *(block.current = &warp.lanes[lane]);
        u64 address = u64(giver.words[1]) << 32 | giver.words[0];
        std::memcpy(rows[lane], memory::matrix_row(address, giver.site, lane < 8 * count), sizeof rows[lane]);
    }
    block.current = running;
    for (u32 lane = 0; lane < warp_size; lane++) {
        u32 g = lane / 4, t = lane % 4;
        for (u32 m = 0; m < count; m++) {
            auto element = [&](u32 i) -> u32 { return transposed ? rows[8 * m + i][g] : rows[8 * m + g][i]; };
            warp.lanes[lane].words[m] = element(2 * t) | element(2 * t + 1) << 16;
        }
    }
}

float float_of(u32 bits) {
    float x;
    std::memcpy(&x, &bits, sizeof x);
    return x;
}

struct Tf32 {
    static constexpr int per_word = 1;
    static void unpack(u32 word, float *to, int) { *to = float_of(word & ~0x1fffu); }
};

struct Half {
    static constexpr int per_word = 2;
    static void unpack(u32 word, float *to, int stride) {
        to[0] = _cvtsh_ss(word);
        to[stride] = _cvtsh_ss(word >> 16);
    }
};

// D = A·B + C, where A has 16 rows and B has 8 columns. Counting K in words, lane 4g + t holds
//   of A: (g, t), (g + 8, t), (g, t + 4), (g + 8, t + 4)
//   of B: (t, g), (t + 4, g)
//   of C and D: (g, 2t), (g, 2t + 1), (g + 8, 2t), (g + 8, 2t + 1)
template <typename Element>
void multiply_matrices(Warp &warp) {
    constexpr int n = Element::per_word, depth = 8 * n;
    float a[16][depth], b[depth][8], c[16][8];
    for (u32 lane = 0; lane < warp_size; lane++) {
        const u32 *words = warp.lanes[lane].words;
        u32 g = lane / 4, t = lane % 4;
        for (int i = 0; i < 4; i++) Element::unpack(words[i], &a[g + 8 * (i % 2)][n * (t + 4 * (i / 2))], 1);
        for (int i = 0; i < 2; i++) Element::unpack(words[4 + i], &b[n * (t + 4 * i)][g], 8);
        for (int i = 0; i < 2; i++) std::memcpy(&c[g + 8 * i][2 * t], &words[6 + 2 * i], 2 * sizeof(float));
    }
    for (int row = 0; row < 16; row++) {
        __m256 sums = _mm256_loadu_ps(c[row]);
        for (int k = 0; k < depth; k++) sums = _mm256_fmadd_ps(_mm256_set1_ps(a[row][k]), _mm256_loadu_ps(b[k]), sums);
        _mm256_storeu_ps(c[row], sums);
    }
    for (u32 lane = 0; lane < warp_size; lane++)
        for (int i = 0; i < 2; i++)
            std::memcpy(&warp.lanes[lane].words[2 * i], &c[lane / 4 + 8 * i][2 * (lane % 4)], 2 * sizeof(float));
}

}  // namespace

void perform(collective operation, Warp &warp, u32 lanes) {
    switch (operation) {
    case warp_sync:
        return synchronize(warp, lanes);
    case shfl_up:
    case shfl_down:
    case shfl_bfly:
    case shfl_idx:
        return shuffle(operation, warp, lanes);
    case vote_all:
    case vote_any:
    case vote_uni:
    case vote_ballot:
        return vote(operation, warp, lanes);
    case ldmatrix:
        return load_matrices(warp);
    case mma_tf32:
        return multiply_matrices<Tf32>(warp);
    case mma_f16:
        return multiply_matrices<Half>(warp);
    }
}

}  // namespace simcuda
