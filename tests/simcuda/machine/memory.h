// The spaces of memory, and the checks of every access to them.
#pragma once

#include "machine.h"
#include "state.h"

namespace simcuda::memory {

// Lays out the variables of block.code. Returns the bytes of local memory that each thread needs.
size_t begin_launch(const Launch &);
void begin_block();

// The number of accesses since the launch began.
u64 accesses();

// The services of abi.h.
void *load(u64 address, u32 site);
void *store(u64 address, u32 site);
void *atomic(u64 address, u32 site);
void copy_async(u64 to, u64 from, u32 source_bytes, u32 site);
void commit_group();
void wait_group(u32 pending);

// A row for ldmatrix, which is checked for races only if it is used.
const void *matrix_row(u64 address, u32 site, bool used);

}  // namespace simcuda::memory
