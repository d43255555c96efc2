// Runs the threads of one block, each until it ends or must wait for others.
#pragma once

#include <string>

#include "machine.h"
#include "state.h"

namespace simcuda::scheduler {

// Makes the threads for a launch of block.code. Returns false if there is no memory for their stacks.
bool begin_launch(const Launch &, size_t local_bytes);

// Returns 0, or the CUDA error and says why.
int run_block(xyz index, std::string *error);

// The services of abi.h.
u32 barrier(u32 vote, u32 site);
void join_collective(collective, u32 members, u32 *words, u32 site);
void trap(u32 site);

}  // namespace simcuda::scheduler
