// Fused attention, which never holds more than 16 by 32 scores for each warp.
//
// A row is one query of one head, and the heads that share their keys take turns, so that they share
// their loads too. A warp takes 16 rows and a strip of the values' columns through steps of 32 keys, and
// scales down what it has summed whenever it meets a higher score. Warps never wait for each other on the
// way. Where rows are too few to fill the GPU, the warps of a block take turns at the steps of the same
// rows, and after that several blocks do. Each leaves a record for each row, and those are joined.
//
// A Path multiplies. Each row belongs to a team of neighbouring lanes, and a Path has:
//   team     how many those are
//   spare    how many floats of shared memory a warp needs
//   key      which key of a step a lane's score is for
//   score    adds the products of the rows and a step's keys
//   weigh    adds the products of weights and a step's values; of each 32 columns, a lane has neighbours
#pragma once
#include "divisor.cuh"
#include "teams.cuh"

constexpr int attention_warps = 4, warp_rows = 16, step_keys = 32;

struct Heads {
  float *data;
  unsigned batch_step, head_step, row_step, col_step;

  __device__ __forceinline__ unsigned at(unsigned batch, unsigned head, unsigned row) const {
    return batch * batch_step + head * head_step + row * row_step;
  }
};

struct Attention {
  Heads q, k, v, mask, y;    // The mask's data may be null. Only its columns can be other than dense.
  const long long *offsets;  // null unless it is causal
  float4 *records;           // by block, row and split
  long long window;
  unsigned offset_step;
  Divisor group, key_heads, tiles, strips;
  unsigned rows, keys, depth, width;  // for one head of keys
  unsigned strip;                     // columns
  unsigned key_warps, splits;         // of a block, and blocks, that take turns at the same rows
  float scale, softcap, floor;
  int zero_nan;
  int aligned;  // the depth and the width are multiples of 4

  __device__ __forceinline__ float capped(float s) const { return softcap * tanhf(__fdividef(s, softcap)); }
  __device__ __forceinline__ float masked(float s, float m) const { return m <= floor ? m : s + m; }
};

// Where a row lies in each operand, and the keys that it sees.
struct Row {
  unsigned q, mask, y, first, end;
};

// The part of the work that blockIdx.x names.
struct Tile {
  unsigned batch, key_head, row, col;
  const float *k, *v;
  long long offset;

  __device__ __forceinline__ Tile(const Attention &a) {
    batch = blockIdx.x;
    col = take(batch, a.strips) * a.strip;
    row = take(batch, a.tiles) * (warp_rows * attention_warps / a.key_warps);
    key_head = take(batch, a.key_heads);
    k = a.k.data + a.k.at(batch, key_head, 0), v = a.v.data + a.v.at(batch, key_head, 0);
    const long long beyond = 1LL << 48;
    offset = a.offsets ? max(-beyond, min(__ldg(a.offsets + batch * a.offset_step), beyond)) : beyond;
  }

  // The last row stands in for those beyond it.
  __device__ __forceinline__ Row locate(const Attention &a, unsigned index) const {
    unsigned query = min(row + index, a.rows - 1);
    const unsigned head = key_head * a.group.value + take(query, a.group);
    const long long end = query + 1 + offset, first = a.window > 0 && a.window < end ? end - a.window : 0, keys = a.keys;
    return {a.q.at(batch, head, query), a.mask.at(batch, head, query), a.y.at(batch, head, query), (unsigned)min(first, keys),
            (unsigned)max(0LL, min(end, keys))};
  }
};

// Computes one element by the definition. It is for a result that is not finite: a weight of 0 does not
// hide a NaN among the values that a row does not see.
__device__ __forceinline__ float redo(const Attention &a, const Tile &tile, const Row &row, unsigned col, bool weightless) {
  float peak = lowest, total = 0, sum = 0;
#pragma unroll 1
  for (unsigned key = row.first; key < row.end && sum == sum; key++) {
    float weight = 0;
    if (!weightless) {
      float s = 0;
#pragma unroll 1
      for (unsigned i = 0; i < a.depth; i++) s += a.q.data[row.q + i] * tile.k[key * a.k.row_step + i];
      s = a.softcap > 0 ? a.capped(s * a.scale) : s * a.scale;
      s = a.masked(s, a.mask.data ? a.mask.data[row.mask + key * a.mask.col_step] : 0.0f);
      const float higher = fmaxf(peak, s), decay = __expf(peak - higher);
      peak = higher, weight = __expf(s - peak), total = total * decay + weight, sum *= decay;
    }
    sum += weight * tile.v[key * a.v.row_step + col];
  }
  return weightless ? sum : sum / total;
}

// A record is the weighted sums of a strip, and then the peak of the scores and the total of the weights.
// This is four columns of one.
struct Partial {
  float4 sums;
  float peak, total;
};

// Joins records that lie a step apart, of which each has `fours` before its figures.
__device__ __forceinline__ Partial join(const float4 *records, unsigned count, unsigned step, unsigned fours, unsigned four) {
  Partial p = {make_float4(0, 0, 0, 0), lowest, 0};
#pragma unroll 4
  for (unsigned i = 0; i < count; i++) {
    const float4 sums = records[i * step + four], figures = records[i * step + fours];
    const float peak = fmaxf(p.peak, figures.x), before = __expf(p.peak - peak), own = __expf(figures.x - peak);
    p = {make_float4(p.sums.x * before + sums.x * own, p.sums.y * before + sums.y * own, p.sums.z * before + sums.z * own,
                     p.sums.w * before + sums.w * own),
         peak, p.total * before + figures.y * own};
  }
  return p;
}

// Writes four columns of the result.
__device__ __forceinline__ void finish(const Attention &a, const Tile &tile, unsigned index, unsigned four, const Partial &p) {
  const Row row = tile.locate(a, index);
  const unsigned col = tile.col + four * 4;
  const bool weightless = !(p.total > 0), zeros = weightless && (a.zero_nan || row.first == row.end);
  const float share = zeros ? 0.0f : 1.0f / p.total;
  float4 y = make_float4(p.sums.x * share, p.sums.y * share, p.sums.z * share, p.sums.w * share);
  float *to = a.y.data + row.y + col;
  if (a.aligned && isfinite(y.x + y.y + y.z + y.w)) {
    *(float4 *)to = y;
    return;
  }
#pragma unroll 1
  for (unsigned i = 0; i < min(4, a.width - col); i++, y = make_float4(y.y, y.z, y.w, 0)) {
    to[i] = isfinite(y.x) || weightless != zeros ? y.x : redo(a, tile, row, col + i, weightless);
  }
}

// Leaves a warp's records in its shared memory.
template <typename Path, int Strip>
__device__ __forceinline__ void attend_warp(const Attention &a, const Tile &tile, unsigned first_row, unsigned turn, float4 *memory) {
  constexpr int team = Path::team, teams = 32 / team, held = warp_rows / teams, scores = step_keys / team, cols = Strip / team;
  const int lane = threadIdx.x % 32;
  Row rows[held];
  float peaks[held], totals[held] = {}, sums[held][cols] = {};
#pragma unroll
  for (int i = 0; i < held; i++) rows[i] = tile.locate(a, first_row + lane / team + i * teams), peaks[i] = lowest;
  const unsigned end = tile.locate(a, first_row + warp_rows - 1).end;
  Path path(a, tile, rows, memory);

#pragma unroll 1
  for (unsigned key = tile.locate(a, first_row).first + turn * step_keys; key < end; key += a.splits * a.key_warps * step_keys) {
    float s[held][scores] = {}, masks[held][scores] = {};
    if (a.mask.data) {
#pragma unroll
      for (int j = 0; j < scores; j++) {
        const unsigned col = min(key + Path::key(lane, j), end - 1) * a.mask.col_step;
#pragma unroll
        for (int i = 0; i < held; i++) masks[i][j] = __ldg(a.mask.data + (rows[i].mask + col));
      }
    }
    path.score(s, key, end - 1);
    float scale = a.scale;
    if (a.softcap > 0) {
#pragma unroll
      for (int i = 0; i < held * scores; i++) s[i / scores][i % scores] = a.capped(s[i / scores][i % scores] * a.scale);
      scale = 1;
    }
#pragma unroll
    for (int i = 0; i < held; i++) {
      float peak = peaks[i];
#pragma unroll
      for (int j = 0; j < scores; j++) {
        const bool seen = key + Path::key(lane, j) - rows[i].first < rows[i].end - rows[i].first;
        s[i][j] = seen ? a.masked(s[i][j] * scale, masks[i][j]) : -infinity();
        peak = fmaxf(peak, s[i][j]);
      }
      peak = across_lanes(peak, team, Greater());
      const float decay = __expf(peaks[i] - peak);
      peaks[i] = peak, totals[i] *= decay;
#pragma unroll
      for (int j = 0; j < scores; j++) totals[i] += s[i][j] = __expf(s[i][j] - peak);
#pragma unroll
      for (int j = 0; j < cols; j++) sums[i][j] *= decay;
    }
    path.weigh(sums, s, key, end - 1);
  }

  __syncwarp();
#pragma unroll
  for (int i = 0; i < held; i++) {
    float4 *record = memory + (lane / team + i * teams) * (Strip / 4 + 1);
#pragma unroll
    for (int j = 0; j < cols; j += 4) {
      record[(j / teams * 32 + lane % team * teams + j % teams) / 4] = make_float4(sums[i][j], sums[i][j + 1], sums[i][j + 2], sums[i][j + 3]);
    }
    const float total = across_lanes(totals[i], team, Plus());
    if (lane % team == 0) record[Strip / 4] = make_float4(peaks[i], total, 0, 0);
  }
}

template <typename Path, int Strip>
__device__ __forceinline__ void attend(const Attention &a) {
  constexpr int fours = Strip / 4, records = warp_rows * (fours + 1), room = records > Path::spare / 4 ? records : Path::spare / 4;
  __shared__ float4 memory[attention_warps * room];
  const Tile tile(a);
  const unsigned warp = threadIdx.x / 32, rows = min(warp_rows * attention_warps / a.key_warps, a.rows - tile.row);
  if (const unsigned first_row = warp / a.key_warps * warp_rows; first_row < rows) {
    attend_warp<Path, Strip>(a, tile, first_row, blockIdx.y * a.key_warps + warp % a.key_warps, memory + warp * room);
  }
  __syncthreads();
  const unsigned four = threadIdx.x % fours;
  if (tile.col + four * 4 >= a.width) return;
#pragma unroll 1
  for (unsigned row = threadIdx.x / fours; row < rows; row += attention_warps * 32 / fours) {
    const Partial p = join(memory + row / warp_rows * a.key_warps * room + row % warp_rows * (fours + 1), a.key_warps, room, fours, four);
    if (a.splits == 1) {
      finish(a, tile, row, four, p);
      continue;
    }
    float4 *record = a.records + ((blockIdx.x * warp_rows + row) * a.splits + blockIdx.y) * (fours + 1);
    record[four] = p.sums;
    if (four == 0) record[fours] = make_float4(p.peak, p.total, 0, 0);
  }
}

#define ATTENTION(name, Path, Strip, blocks) \
  extern "C" __global__ void __launch_bounds__(attention_warps * 32, blocks) name(const Attention a) { attend<Path<Strip>, Strip>(a); }
