// From a thread to its element, and from there to the place in a strided operand.
#pragma once

#include "divisor.cuh"

constexpr int max_rank = 8;
constexpr int walkers = 256;  // the threads of a block

__device__ __forceinline__ unsigned walker() { return blockIdx.x * walkers + threadIdx.x; }

// Merged axes. The outermost needs no size, and the others are listed from the innermost on.
struct Walk {
    int outer_stride, inner_axes;
    Divisor sizes[max_rank - 1];
    int strides[max_rank - 1];
};

// Returns where the i-th element lies. Unrolled, the loop reads its axes as constant operands.
__device__ __forceinline__ int offset(const Walk &walk, unsigned i) {
    unsigned at = 0;
#pragma unroll
    for (int axis = 0; axis < max_rank - 1; axis++) {
        if (axis >= walk.inner_axes) break;
        at += take(i, walk.sizes[axis]) * walk.strides[axis];
    }
    return at + i * walk.outer_stride;
}
