// The main loop of products and convolutions.
//
// A thread block computes a square tile of the result, from slabs that pass through stages of shared
// memory. The smaller the tile, the more teams its threads form. Each team takes slabs of its own, and
// their sums are added at the end. So a stage is as large for any tile, and even a small one keeps a
// multiprocessor's loads in flight.
//
// A Path multiplies. It has:
//   chunks     the 16-byte pieces in a block of the right operand
//   row, col   where a lane's sums lie in 16 by 8: [0] and [1] side by side, and [2] and [3] 8 rows below
//   multiply   adds the product of one slab to a warp's sums
#pragma once
#include "product.cuh"
#include "transit.cuh"

constexpr int tile_threads = 256;

// How the left operand can be read.
enum class Gather : int {
  floats,
  fours,  // at multiples of 16 bytes
  rows,   // likewise, with one tap and no padding
};

struct Tiles {
  Product product;
  Divisor row_tiles, col_tiles;
  Gather gather;
  unsigned panel_chunks;
  int split_slabs;      // how much of the depth each blockIdx.y takes
  unsigned split_step;  // between their results
};

// Returns where four floats of a row lie in a slab of the left operand. No Path meets a bank conflict in this order.
__device__ __forceinline__ int left_chunk(int row, int chunk) { return row * 8 + (chunk ^ (row * 5 & 7)); }

template <typename Path, int Side>
struct Tile {
  static constexpr int teams = 128 / Side, team_threads = tile_threads / teams;
  static constexpr int warp_rows = Side == 32 ? 16 : 32, warp_cols = Side == 128 ? 64 : 32;
  static constexpr int left_chunks = Side * 8, right_chunks = Side / block_side * Path::chunks;
  static constexpr int team_chunks = left_chunks + right_chunks, stage_chunks = teams * team_chunks;
  static constexpr int left_copies = left_chunks / team_threads, right_copies = right_chunks / team_threads;
  using Sums = float[warp_rows / 16][warp_cols / 8][4];

  const Tiles &tiles;
  const Product &p;
  int team, member;
  int rows, cols;  // that the result has from this tile on
  unsigned out, bias;
  unsigned right;  // the first chunk that this thread copies
  Place corners[left_copies];
  Transit<left_copies + right_copies> transit;

  __device__ __forceinline__ Tile(const Tiles &tiles) : tiles(tiles), p(tiles.product) {
    team = teams == 1 ? 0 : threadIdx.x / team_threads, member = threadIdx.x % team_threads;
    unsigned index = blockIdx.x;
    unsigned col = take(index, tiles.col_tiles) * Side, group = take(index, p.groups), row = take(index, tiles.row_tiles) * Side;
    Offsets start = p.batch.locate(index);
    rows = p.rows - row, cols = p.cols - col;
    bias = group * p.cols + col, out = start.out + row * p.out_step + bias;
    right = ((start.right + group) * p.panels() + col / block_side + member / Path::chunks) * tiles.panel_chunks + member % Path::chunks;
#pragma unroll
    for (int i = 0; i < left_copies; i++) {
      const int copied = member / 8 + i * (team_threads / 8);
      corners[i] = p.window.corner(row + copied);
      corners[i].offset += start.left + group * p.window.channels.value;
      if (copied >= rows) corners[i].at[2] = 1u << 31;  // No tap is covered from there.
    }
  }

  // Starts to copy a slab of both operands to the team's part of a stage.
  __device__ __forceinline__ void fetch(float4 *stage, int slab) {
    const Window &w = p.window;
    const int four = slab * block_side + member % 8 * 4;
    float4 *lefts = stage + left_chunk(member / 8, member % 8), *rights = stage + left_chunks + member;
    if (tiles.gather == Gather::rows) {
#pragma unroll
      for (int i = 0; i < left_copies; i++) {
        const float *from = p.left + (corners[i].offset + four);
        transit.start(i, lefts + i * team_threads, (const float4 *)from, (four < p.depth) & (corners[i].at[2] < 1u << 31));
      }
    } else if (tiles.gather == Gather::fours) {
      const Place tap = w.element(four);
#pragma unroll
      for (int i = 0; i < left_copies; i++) {
        const float *from = p.left + (corners[i].offset + tap.offset);
        transit.start(i, lefts + i * team_threads, (const float4 *)from, (four < p.depth) & w.covers(corners[i], tap));
      }
    } else {
#pragma unroll 1
      for (int within = member % 8; within < block_side; within += 8) {
        const int k = slab * block_side + within;
        const Place tap = w.element(k);
        float *to = (float *)(stage + left_chunk(member / 8, within / 4)) + within % 4;
#pragma unroll
        for (int i = 0; i < left_copies; i++) {
          copy_float(to + i * team_threads * 4, p.left + (corners[i].offset + tap.offset), (k < p.depth) & w.covers(corners[i], tap));
        }
      }
    }
#pragma unroll
    for (int i = 0; i < right_copies; i++) {
      const int panel = i * team_threads / Path::chunks, chunk = i * team_threads % Path::chunks;
      const float4 *from = (const float4 *)p.right + (right + panel * tiles.panel_chunks + slab * Path::chunks) + chunk;
      transit.start(left_copies + i, rights + i * team_threads, from, (panel + member / Path::chunks) * block_side < cols);
    }
  }

  // Completes a fetch, as far as it falls to this thread.
  __device__ __forceinline__ void deposit(float4 *stage) {
    float4 *lefts = stage + left_chunk(member / 8, member % 8), *rights = stage + left_chunks + member;
    if (tiles.gather != Gather::floats) {
#pragma unroll
      for (int i = 0; i < left_copies; i++) transit.finish(i, lefts + i * team_threads);
    }
#pragma unroll
    for (int i = 0; i < right_copies; i++) transit.finish(left_copies + i, rights + i * team_threads);
  }

  // Returns where a sum lies in shared memory, with no conflict between the rows that a warp writes together.
  static __device__ __forceinline__ int staged(int team, int row, int col) { return (team * Side + row) * Side + (col ^ (row & 3) * 8); }

  __device__ __forceinline__ void run() {
    extern __shared__ float4 memory[];
    const int lane = threadIdx.x % 32, warp = member / 32;
    const int warp_row = warp / (Side / warp_cols) * warp_rows, warp_col = warp % (Side / warp_cols) * warp_cols;
    const bool needed = warp_row < rows && warp_col < cols;
    const int first = blockIdx.y * tiles.split_slabs, end = min(first + tiles.split_slabs, p.slabs());
    float4 *own = memory + team * team_chunks;
    Sums sums = {};

    // The first turns only fetch. The first slab goes to stage 0, so a short product needs no memory for the last stages.
    int filling = 0;
#pragma unroll 1
    for (int turn = first - (stages - 1) * teams; turn < end; turn += teams) {
      const int slab = turn + team, ahead = slab + (stages - 1) * teams, full = filling == stages - 1 ? 0 : filling + 1;
      if (turn >= first) {
        await_copies<stages - 2>();
        __syncthreads();
      }
      if (ahead < end) fetch(own + filling * stage_chunks, ahead);
      commit_copies();
      if (turn >= first && slab < end && needed) {
        const float4 *stage = own + full * stage_chunks;
        Path::multiply(sums, stage + warp_row * 8, stage + left_chunks + warp_col / block_side * Path::chunks, lane);
      }
      if (ahead < end) deposit(own + filling * stage_chunks);
      filling = full;
    }

    __syncthreads();
#pragma unroll
    for (int i = 0; i < warp_rows / 8; i++) {
#pragma unroll
      for (int j = 0; j < warp_cols / 8; j++) {
        const float *pair = sums[i / 2][j] + i % 2 * 2;
        int at = staged(team, warp_row + i * 8 + Path::row(lane), warp_col + j * 8 + Path::col(lane));
        *(float2 *)((float *)memory + at) = make_float2(pair[0], pair[1]);
      }
    }
    finish((const float *)memory);
  }

  // Adds the teams' sums, and writes whole rows. Several residuals are asked for before the first is needed.
  __device__ __forceinline__ void finish(const float *sums) const {
    constexpr int pass_rows = tile_threads * 4 / Side, passes = Side == 32 ? 1 : 4;
    const Epilogue &e = p.epilogue;
    const int col = threadIdx.x % (Side / 4) * 4, count = cols - col, end = min(rows, Side);
    const float4 biases = e.read(e.bias, bias + col, count);
    float *results = e.out + (size_t)blockIdx.y * tiles.split_step;
    __syncthreads();
    if (count <= 0) return;
#pragma unroll 1
    for (int row = threadIdx.x / (Side / 4); row < end;) {
      float4 residuals[passes];
#pragma unroll
      for (int i = 0; i < passes; i++) {
        int below = row + i * pass_rows;
        residuals[i] = e.read(e.residual, out + below * p.out_step + col, below < end ? count : 0);
      }
#pragma unroll 1
      for (int pass = 0; pass < passes && row < end; pass++, row += pass_rows) {
        float4 sum = *(const float4 *)(sums + staged(0, row, col));
#pragma unroll
        for (int other = 1; other < teams; other++) add(sum, *(const float4 *)(sums + staged(other, row, col)));
        e.write(results + (out + row * p.out_step + col), e.result(sum, biases, residuals[0]), count);
#pragma unroll
        for (int i = 1; i < passes; i++) residuals[i - 1] = residuals[i];
      }
    }
  }
};

// Defines an entry, of which a multiprocessor has the registers for so many blocks.
#define TILES(name, Path, side, blocks) \
  extern "C" __global__ void __launch_bounds__(tile_threads, blocks) name(const Tiles tiles) { Tile<Path, side>(tiles).run(); }
