// Tiled products on tensor cores, of operands rounded to float16, with sums in float32.
#include "tiles.cuh"

// In mma.m16n8k16, lane 4g + t holds the pairs at depths 2t and 2t + 8: of rows g and g + 8 on the left,
// and of column g on the right. Any order of the depth serves if both sides keep it, so a lane takes
// eight neighbours for two instructions. The right operand has runs of 32, and is halves already.
struct Half {
  static constexpr int chunks = 128;

  static __device__ __forceinline__ int row(int lane) { return lane / 4; }
  static __device__ __forceinline__ int col(int lane) { return lane % 4 * 2; }

  static __device__ __forceinline__ unsigned pair(float first, float second) {
    unsigned bits;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(second), "f"(first));  // The upper half is named first.
    return bits;
  }

  static __device__ __forceinline__ void mma(float (&sums)[4], uint4 a, unsigned b0, unsigned b1) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                 : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
  }

  template <int Down, int Across>
  static __device__ __forceinline__ void multiply(float (&sums)[Down][Across][4], const float4 *left, const float4 *right, int lane) {
    uint4 a[Down][2];
#pragma unroll
    for (int i = 0; i < Down; i++) {
#pragma unroll
      for (int part = 0; part < 2; part++) {
        const float4 *rows = left + i * 128 + left_chunk(row(lane), lane % 4 * 2 + part);
        float4 upper = rows[0], lower = rows[64];
        a[i][part] = make_uint4(pair(upper.x, upper.y), pair(lower.x, lower.y), pair(upper.z, upper.w), pair(lower.z, lower.w));
      }
    }
#pragma unroll
    for (int j = 0; j < Across; j++) {
      uint4 b = ((const uint4 *)right)[j * 32 + lane];
#pragma unroll
      for (int i = 0; i < Down; i++) mma(sums[i][j], a[i][0], b.x, b.y);
#pragma unroll
      for (int i = 0; i < Down; i++) mma(sums[i][j], a[i][1], b.z, b.w);
    }
  }
};

TILES(tiles_half_32, Half, 32, 2)
TILES(tiles_half_64, Half, 64, 2)
TILES(tiles_half_128, Half, 128, 2)
