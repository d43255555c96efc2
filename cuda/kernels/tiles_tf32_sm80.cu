// Tiled products on tensor cores, of operands rounded to tf32.
#include "tf32.cuh"
#include "tiles.cuh"

// Any order of the depth serves if both sides keep it, so a lane takes four neighbours, in one load,
// for two instructions. The right operand has runs of 16, and is rounded already.
struct Tf32 {
  static constexpr int chunks = 256;

  static __device__ __forceinline__ int row(int lane) { return lane / 4; }
  static __device__ __forceinline__ int col(int lane) { return lane % 4 * 2; }

  static __device__ __forceinline__ void add(float (&sums)[4], uint4 a, unsigned b0, unsigned b1) { mma(sums[0], sums[1], sums[2], sums[3], a, b0, b1); }

  template <int Down, int Across>
  static __device__ __forceinline__ void multiply(float (&sums)[Down][Across][4], const float4 *left, const float4 *right, int lane) {
#pragma unroll(Across > 4 ? 1 : 2)  // The largest tile has no registers to spare.
    for (int run = 0; run < 2; run++) {
      uint4 a[Down][2];
#pragma unroll
      for (int i = 0; i < Down; i++) {
        const float4 *rows = left + i * 128 + left_chunk(row(lane), run * 4 + lane % 4);
        float4 upper = rows[0], lower = rows[64];
        a[i][0] = fragment(upper.x, lower.x, upper.y, lower.y);
        a[i][1] = fragment(upper.z, lower.z, upper.w, lower.w);
      }
#pragma unroll
      for (int j = 0; j < Across; j++) {
        uint4 b = ((const uint4 *)right)[j / 4 * chunks + run * 128 + j % 4 * 32 + lane];
#pragma unroll
        for (int i = 0; i < Down; i++) add(sums[i][j], a[i][0], b.x, b.y);
#pragma unroll
        for (int i = 0; i < Down; i++) add(sums[i][j], a[i][1], b.z, b.w);
      }
    }
  }
};

TILES(tiles_tf32_32, Tf32, 32, 2)
TILES(tiles_tf32_64, Tf32, 64, 2)
TILES(tiles_tf32_128, Tf32, 128, 2)
