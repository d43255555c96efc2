// Attention on tensor cores, for heads whose sizes are multiples of 4.
#include "attention.cuh"
#include "tf32.cuh"

// Any order of the depth, the keys or the columns serves if both sides keep it. In the orders chosen here,
// a lane's part of the keys and of the values is runs of four floats, which a warp loads from whole sectors
// straight into registers, and the scores come out where the weights must go in.
template <int Strip>
struct Tf32 {
  static constexpr int team = 4, spare = 0;

  static __device__ __forceinline__ int key(int lane, int j) { return j / 2 * 8 + lane % team * 2 + j % 2; }

  const Attention &a;
  const Tile &tile;
  const Row (&rows)[2];
  const int lane = threadIdx.x % 32;
  uint4 queries[Strip / 8];  // They stay, unless the depth is more than these hold.

  __device__ __forceinline__ Tf32(const Attention &a, const Tile &tile, const Row (&rows)[2], float4 *) : a(a), tile(tile), rows(rows) {
    load_queries(0);
  }

  static __device__ __forceinline__ float4 load(const float *row, unsigned col, unsigned length) {
    return col < length ? __ldg((const float4 *)(row + col)) : make_float4(0, 0, 0, 0);
  }

  __device__ __forceinline__ void load_queries(unsigned col) {
#pragma unroll
    for (int i = 0; i < Strip / 16; i++) {
      const unsigned own = col + i * 16 + lane % team * 4;
      const float4 upper = load(a.q.data + rows[0].q, own, a.depth), lower = load(a.q.data + rows[1].q, own, a.depth);
      queries[2 * i] = fragment(upper.x, lower.x, upper.y, lower.y);
      queries[2 * i + 1] = fragment(upper.z, lower.z, upper.w, lower.w);
    }
  }

  __device__ __forceinline__ void score(float (&s)[2][8], unsigned key, unsigned last) {
#pragma unroll 1
    for (unsigned col = 0; col < a.depth; col += Strip) {
      if (a.depth > Strip) load_queries(col);
#pragma unroll
      for (int i = 0; i < Strip / 16; i++) {
#pragma unroll
        for (int j = 0; j < 8; j += 2) {
          const float4 k = load(tile.k + min(key + j * 4 + lane / team, last) * a.k.row_step, col + i * 16 + lane % team * 4, a.depth);
          mma(s[0][j], s[0][j + 1], s[1][j], s[1][j + 1], queries[2 * i], rounded(k.x), rounded(k.y));
          mma(s[0][j], s[0][j + 1], s[1][j], s[1][j + 1], queries[2 * i + 1], rounded(k.z), rounded(k.w));
        }
      }
    }
  }

  __device__ __forceinline__ void weigh(float (&sums)[2][Strip / team], const float (&weights)[2][8], unsigned first, unsigned last) const {
#pragma unroll
    for (int j = 0; j < 8; j += 2) {
      const uint4 w = fragment(weights[0][j], weights[1][j], weights[0][j + 1], weights[1][j + 1]);
      const float *even = tile.v + min(first + key(lane, j), last) * a.v.row_step, *odd = tile.v + min(first + key(lane, j + 1), last) * a.v.row_step;
#pragma unroll
      for (int part = 0; part < Strip / 32; part++) {
        const unsigned col = tile.col + part * 32 + lane / team * 4;
        const float4 v = load(even, col, a.width), next = load(odd, col, a.width);
        float *upper = sums[0] + part * 8, *lower = sums[1] + part * 8;
        mma(upper[0], upper[4], lower[0], lower[4], w, rounded(v.x), rounded(next.x));
        mma(upper[1], upper[5], lower[1], lower[5], w, rounded(v.y), rounded(next.y));
        mma(upper[2], upper[6], lower[2], lower[6], w, rounded(v.z), rounded(next.z));
        mma(upper[3], upper[7], lower[3], lower[7], w, rounded(v.w), rounded(next.w));
      }
    }
  }
};

ATTENTION(attention_tf32_32, Tf32, 32, 4)
ATTENTION(attention_tf32_64, Tf32, 64, 3)
ATTENTION(attention_tf32_128, Tf32, 128, 2)
