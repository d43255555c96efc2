// Device memory and pinned memory.
#pragma once

#include "call.h"

namespace simcuda::driver {

struct Block {
    uint64_t start;
    size_t size;
    char *host;  // where its bytes are: for pinned memory, at `start`
    Context *context;
    bool pinned;
    unsigned flags;  // of cuMemHostAlloc

    bool usable_in(const Context &c) const { return context == &c || (flags & CU_MEMHOSTALLOC_PORTABLE); }
};

// Returns addresses that fault when the host touches them, and that nothing in the process will get again.
uint64_t reserve(size_t size, size_t alignment);

// The live block that holds an address, or null.
const Block *find_block(uint64_t address);

// Frees all memory of a context, and returns the number of blocks.
int free_blocks(const Context &);

}  // namespace simcuda::driver
