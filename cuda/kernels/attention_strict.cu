// Attention in float32 arithmetic, for heads of any size.
#include "attention.cuh"

// A lane has 4 by 4 of each 16 by 32 products. Both operands pass through the warp's own shared memory, 32 of
// their depth at a time, so that loads are coalesced, and each is used by all the lanes that need it.
template <int Strip>
struct Strict {
  static constexpr int team = 8, pitch = 9, spare = (warp_rows + step_keys) * pitch * 4;

  static __device__ __forceinline__ int key(int lane, int j) { return lane % team + j * team; }

  const Attention &a;
  const Tile &tile;
  const Row (&rows)[4];
  float4 *const left, *const right;
  const int down = threadIdx.x % 32 / team, across = threadIdx.x % team;

  __device__ __forceinline__ Strict(const Attention &a, const Tile &tile, const Row (&rows)[4], float4 *memory)
      : a(a), tile(tile), rows(rows), left(memory), right(memory + warp_rows * pitch) {}

  // Copies 32 columns of some rows, with zeros beyond their length.
  template <int Count, typename Start>
  __device__ __forceinline__ void stage(float4 *to, const float *from, unsigned col, unsigned length, Start start) const {
    col += across * 4, to += down * pitch + across;
    if (a.aligned) {
#pragma unroll
      for (int i = 0; i < Count; i++) to[i * 4 * pitch] = col < length ? __ldg((const float4 *)(from + (start(i) + col))) : make_float4(0, 0, 0, 0);
      return;
    }
#pragma unroll 1
    for (int j = 0; j < 4; j++) {
#pragma unroll
      for (int i = 0; i < Count; i++) ((float *)(to + i * 4 * pitch))[j] = col + j < length ? __ldg(from + (start(i) + col + j)) : 0.0f;
    }
  }

  __device__ __forceinline__ void score(float (&s)[4][4], unsigned key, unsigned last) const {
#pragma unroll 1
    for (unsigned col = 0; col < a.depth; col += 32) {
      __syncwarp();
      stage<4>(left, a.q.data, col, a.depth, [&](int i) { return rows[i].q; });
      stage<8>(right, tile.k, col, a.depth, [&](int i) { return min(key + down + i * 4, last) * a.k.row_step; });
      __syncwarp();
#pragma unroll 2
      for (int four = 0; four < 8; four++) {
#pragma unroll
        for (int i = 0; i < 4; i++) {
#pragma unroll
          for (int j = 0; j < 4; j++) {
            const float4 q = left[(down + i * 4) * pitch + four], k = right[(across + j * team) * pitch + four];
            s[i][j] = fmaf(q.w, k.w, fmaf(q.z, k.z, fmaf(q.y, k.y, fmaf(q.x, k.x, s[i][j]))));
          }
        }
      }
    }
  }

  __device__ __forceinline__ void weigh(float (&sums)[4][Strip / team], const float (&weights)[4][4], unsigned key, unsigned last) const {
    __syncwarp();
#pragma unroll
    for (int i = 0; i < 4; i++) left[(down + i * 4) * pitch + across] = make_float4(weights[i][0], weights[i][1], weights[i][2], weights[i][3]);
#pragma unroll
    for (int part = 0; part < Strip / 32; part++) {
      if (tile.col + part * 32 >= a.width) break;
      if (part > 0) __syncwarp();
      stage<8>(right, tile.v, tile.col + part * 32, a.width, [&](int i) { return min(key + down + i * 4, last) * a.v.row_step; });
      __syncwarp();
#pragma unroll 2
      for (int owner = 0; owner < team; owner++) {
#pragma unroll
        for (int i = 0; i < 4; i++) {
          const float4 four = left[(down + i * 4) * pitch + owner];
          const float w[] = {four.x, four.y, four.z, four.w};
          float *sum = sums[i] + part * 4;
#pragma unroll
          for (int j = 0; j < 4; j++) {
            const float4 v = right[(owner + j * team) * pitch + across];
            sum[0] += w[j] * v.x, sum[1] += w[j] * v.y, sum[2] += w[j] * v.z, sum[3] += w[j] * v.w;
          }
        }
      }
    }
  }
};

ATTENTION(attention_strict_32, Strict, 32, 3)
ATTENTION(attention_strict_64, Strict, 64, 3)
ATTENTION(attention_strict_128, Strict, 128, 2)
