// The block that is running, which the parts of the machine share.
#pragma once

#include <cstdint>
#include <vector>

#include "fiber.h"

namespace simcuda {

#include "../ptx/runtime/abi.h"

constexpr int illegal_address = 700, illegal_instruction = 715, misaligned_address = 716, launch_failed = 719;
constexpr u32 warp_size = 32, all_lanes = ~0u;

// What memory holds before it is written: a NaN in every float type, and -1 as an index.
constexpr u8 poison = 0xff;

inline u32 line_of(u32 site) { return site >> 8; }
inline space space_of(u32 site) { return space(site >> 5 & 7); }
inline u32 bytes_of(u32 site) { return site & 31; }

struct Thread;

struct Warp {
    Thread *lanes;
    u32 index;
    u32 alive, waiting;  // sets of lanes; those that wait do so for a collective
    u32 barrier_site;    // of the lanes that are at the barrier, or 0
    u32 synced_at;       // when all its lanes last passed a bar.warp.sync
};

// A cp.async that no wait has covered yet.
struct Copy {
    u8 data[16];
    u32 offset, site;  // in shared memory
    u32 group;
};

struct Thread {
    Fiber fiber;  // null until it first waits
    Warp *warp;
    u32 lane_bit;

    // What it waits at, or last did.
    u32 site;
    collective operation;
    u32 members;
    u32 *words;

    u32 synced_at, synced_with;  // its last bar.warp.sync
    char *local;
    special registers;
    std::vector<Copy> copies;
    u32 committed_groups;
};

struct Block {
    const program *code;
    Thread *current;
    // Time passes at each barrier, of a warp or of the block.
    u32 now, barrier_at;
};

inline Block block;

// Ends the launch with an error of the current thread. It leaves the fibers' stacks as they are, so
// nothing on them may need a destructor.
[[noreturn]] __attribute__((format(printf, 3, 4), cold)) void fail(int code, u32 site, const char *format, ...);

}  // namespace simcuda
