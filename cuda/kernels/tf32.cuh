// The product of tensor cores on operands rounded to tf32. In mma.m16n8k8, lane 4g + t holds depths t and
// t + 4: of rows g and g + 8 on the left, and of column g on the right. It gets columns 2t and 2t + 1 of those rows.
#pragma once

// Rounding is done in place, so the addition is what brings a fragment into neighbouring registers.
// Without it, ptxas gathers them again for each mma.
__device__ __forceinline__ unsigned rounded(float x) {
  unsigned bits;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(__fadd_rn(x, 0.0f)));
  return bits;
}

__device__ __forceinline__ uint4 fragment(float upper, float lower, float upper_next, float lower_next) {
  return make_uint4(rounded(upper), rounded(lower), rounded(upper_next), rounded(lower_next));
}

__device__ __forceinline__ void mma(float &upper, float &upper_next, float &lower, float &lower_next, uint4 a, unsigned b0, unsigned b1) {
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
               : "+f"(upper), "+f"(upper_next), "+f"(lower), "+f"(lower_next)
               : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
}
