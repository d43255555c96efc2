// Tiled products in float32 throughout.
#include "tiles.cuh"

// The right operand has runs of 4.
struct Strict {
  static constexpr int chunks = 256;

  // Each four lanes are a square, so that they read either operand in pairs, which shared memory serves together.
  static __device__ __forceinline__ int row(int lane) { return lane / 8 * 2 + lane / 2 % 2; }
  static __device__ __forceinline__ int col(int lane) { return lane / 4 % 2 * 4 + lane % 2 * 2; }

  template <int Down, int Across>
  static __device__ __forceinline__ void multiply(float (&sums)[Down][Across][4], const float4 *left, const float4 *right, int lane) {
#pragma unroll(Across > 4 ? 1 : 2)
    for (int chunk = 0; chunk < 8; chunk++) {
      float4 a[2 * Down];
#pragma unroll
      for (int i = 0; i < 2 * Down; i++) a[i] = left[i * 64 + left_chunk(row(lane), chunk)];
#pragma unroll
      for (int j = 0; j < 2 * Across; j++) {
        float4 b = right[j / 8 * chunks + chunk * block_side + j % 8 / 2 * 8 + j % 2 + col(lane)];
#pragma unroll
        for (int i = 0; i < 2 * Down; i++) {
          float &sum = sums[i / 2][j / 2][i % 2 * 2 + j % 2];
          sum = add_dot(sum, a[i], b);
        }
      }
    }
  }
};

TILES(tiles_strict_32, Strict, 32, 1)
TILES(tiles_strict_64, Strict, 64, 1)
TILES(tiles_strict_128, Strict, 128, 1)
