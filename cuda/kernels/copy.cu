// Copies whose pattern the shapes decide. Counts, offsets and strides are in units.

#include "elements.cuh"
#include "walk.cuh"

struct Strided {
    void *y;
    const void *x;
    int unit;
    unsigned count;
    int origin;
    Walk walk;
};

extern "C" __global__ void __launch_bounds__(walkers) copy_strided(Strided args) {
    unsigned i = walker();
    if (i >= args.count) return;
    store_unit(args.y, args.unit, i, load_unit(args.x, args.unit, args.origin + offset(args.walk, i)));
}

constexpr int side = 32;

// Planes whose rows are neighbours in x, and whose columns are neighbours in y.
struct Transposed {
    void *y;
    const void *x;
    int unit, origin;
    unsigned rows, columns;
    int row_stride, column_stride;  // in y, and in x
    Divisor tiles_down, tiles_across;
    Walk y_planes, x_planes;
};

// A block reads a tile down its columns and writes it along its rows, so that both are coalesced.
template <typename T>
__device__ __forceinline__ void transpose(const Transposed &args, Bits *memory) {
    auto tile = (T(*)[side + 1])memory;  // With the extra one, a column lies in all the banks.
    unsigned plane = blockIdx.x, lane = threadIdx.x % side, warp = threadIdx.x / side;
    unsigned left = take(plane, args.tiles_across) * side, top = take(plane, args.tiles_down) * side;
    const T *x = (const T *)args.x + (args.origin + offset(args.x_planes, plane));
    T *y = (T *)args.y + offset(args.y_planes, plane);
#pragma unroll
    for (int pass = 0; pass < side; pass += walkers / side) {
        unsigned row = top + lane, column = left + pass + warp;
        if (row < args.rows && column < args.columns) tile[pass + warp][lane] = x[int(column * args.column_stride + row)];
    }
    __syncthreads();
#pragma unroll
    for (int pass = 0; pass < side; pass += walkers / side) {
        unsigned row = top + pass + warp, column = left + lane;
        if (row < args.rows && column < args.columns) y[row * args.row_stride + column] = tile[lane][pass + warp];
    }
}

extern "C" __global__ void __launch_bounds__(walkers) copy_transposed(Transposed args) {
    __shared__ Bits memory[side * (side + 1)];
    if (args.unit == 4) transpose<unsigned>(args, memory);
    else if (args.unit == 8) transpose<Bits>(args, memory);
    else if (args.unit == 2) transpose<unsigned short>(args, memory);
    else transpose<unsigned char>(args, memory);
}

constexpr int max_parts = 8;

// A band of the columns of a matrix, and the parts that lie side by side in it.
struct Parts {
    void *whole, *parts[max_parts];
    unsigned ends[max_parts];  // of each part, within the band
    Divisor width;
    unsigned left, pitch, count;
    int unit, joins;
};

extern "C" __global__ void __launch_bounds__(walkers) copy_parts(Parts args) {
    unsigned row = walker();
    if (row >= args.count) return;
    unsigned column = take(row, args.width), start = 0, end = args.ends[0];
    void *part = args.parts[0];
#pragma unroll
    for (int i = 1; i < max_parts; i++) {
        if (column >= end) start = end, end = args.ends[i], part = args.parts[i];
    }
    unsigned in_whole = row * args.pitch + args.left + column, in_part = row * (end - start) + column - start;
    if (args.joins) store_unit(args.whole, args.unit, in_whole, load_unit(part, args.unit, in_part));
    else store_unit(part, args.unit, in_part, load_unit(args.whole, args.unit, in_whole));
}
