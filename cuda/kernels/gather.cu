// Gather, GatherElements and GatherND: each output adds what a tuple of indices selects to a place in the data.

#include "elements.cuh"
#include "fault.cuh"
#include "walk.cuh"

struct Gather {
    void *y;
    const void *x, *indices;
    Fault out_of_range;
    int unit, index_size;
    unsigned count;
    Walk places, tuples;
    int depth;
    int sizes[max_rank], strides[max_rank];  // of the axes that a tuple indexes
};

extern "C" __global__ void __launch_bounds__(walkers) gather(Gather args) {
    unsigned i = walker();
    if (i >= args.count) return;
    unsigned at = offset(args.places, i), tuple = offset(args.tuples, i);
#pragma unroll
    for (int axis = 0; axis < max_rank; axis++) {
        if (axis >= args.depth) break;
        long long index = args.index_size == 8 ? ((const long long *)args.indices)[tuple + axis] : ((const int *)args.indices)[tuple + axis];
        int size = args.sizes[axis];
        if (index < -size || index >= size) {
            raise(args.out_of_range, index);
            return store_unit(args.y, args.unit, i, {});
        }
        at += unsigned(index < 0 ? index + size : index) * args.strides[axis];
    }
    store_unit(args.y, args.unit, i, load_unit(args.x, args.unit, at));
}
