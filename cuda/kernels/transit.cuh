// Copies from global to shared memory that overlap with arithmetic: by cp.async where the target
// has it, and else through registers. What is not `inside` becomes zeros, and is not read.
#pragma once

#if __CUDA_ARCH__ >= 800

constexpr int stages = 3;

template <int Copies>
struct Transit {
  __device__ __forceinline__ void start(int, float4 *to, const float4 *from, bool inside) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"((unsigned)__cvta_generic_to_shared(to)),
                 "l"(__cvta_generic_to_global(from)), "r"(inside ? 16 : 0)
                 : "memory");
  }
  __device__ __forceinline__ void finish(int, float4 *) {}
};

__device__ __forceinline__ void copy_float(float *to, const float *from, bool inside) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"((unsigned)__cvta_generic_to_shared(to)),
               "l"(__cvta_generic_to_global(from)), "r"(inside ? 4 : 0)
               : "memory");
}

__device__ __forceinline__ void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits for all but the last few commits of this thread.
template <int Pending>
__device__ __forceinline__ void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

#else

constexpr int stages = 2;

template <int Copies>
struct Transit {
  float4 held[Copies];

  __device__ __forceinline__ void start(int i, float4 *, const float4 *from, bool inside) {
    held[i] = inside ? __ldg(from) : make_float4(0, 0, 0, 0);
  }
  __device__ __forceinline__ void finish(int i, float4 *to) { *to = held[i]; }
};

__device__ __forceinline__ void copy_float(float *to, const float *from, bool inside) { *to = inside ? __ldg(from) : 0.0f; }

__device__ __forceinline__ void commit_copies() {}

template <int Pending>
__device__ __forceinline__ void await_copies() {}

#endif
