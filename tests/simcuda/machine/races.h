// Finds accesses to shared memory that no barrier orders. It looks at what may happen and not at what
// did, so a race is caught in whatever order the threads ran.
#pragma once

#include "state.h"

namespace simcuda::races {

// Forgets all accesses, for a block with this much shared memory, a multiple of 16 bytes.
void reset(size_t bytes);

// Each notes an access of the current thread at an offset in shared memory, or fails the launch.
// The offset is a multiple of the size.
void read(u32 offset, u32 site);
void write(u32 offset, u32 site);
void atomic(u32 offset, u32 site);
// A read by ldmatrix, which has ended for all lanes before any goes on.
void read_as_warp(u32 offset, u32 site);
// Nothing may touch the target of a cp.async between these two.
void begin_copy(u32 offset, u32 site);
void end_copy(u32 offset, u32 site);

}  // namespace simcuda::races
