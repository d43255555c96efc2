// Ends an attention whose keys were split between blocks. A warp takes a row, which blockIdx.y names.
#include "attention.cuh"

extern "C" __global__ void __launch_bounds__(32) attention_join(const Attention a) {
  const Tile tile(a);
  const unsigned row = blockIdx.y, fours = a.strip / 4, four = threadIdx.x;
  if (tile.row + row >= a.rows || four >= fours || tile.col + four * 4 >= a.width) return;
  finish(a, tile, row, four, join(a.records + (blockIdx.x * warp_rows + row) * a.splits * (fours + 1), a.splits, fours + 1, fours, four));
}
