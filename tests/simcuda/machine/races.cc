#include "races.h"

namespace simcuda::races {
namespace {

constexpr u8 several_warps = 0xff;
constexpr u32 in_flight = ~0u;

// The reads, or the writes, of one place that later accesses may still race with.
struct Accesses {
    u32 time;  // of the last
    u32 lanes;
    u32 line : 23, is_atomic : 1, warp : 8;
};

// The history of as many bytes as the kernel's smallest store, so that every write covers whole cells.
struct Cell {
    Accesses writes, reads;
};

std::vector<Cell> cells;

template <typename Visit>
void each_cell(u32 offset, u32 site, Visit visit) {
    u32 grain = block.code->grain;
    Cell *last = &cells[(offset + bytes_of(site) - 1) >> grain];
    for (Cell *cell = &cells[offset >> grain]; cell <= last; cell++) visit(*cell);
}

// The lanes of its own warp whose accesses at the given time come before what the thread does now.
inline u32 lanes_before(const Thread &thread, u32 time) {
    return time < thread.warp->synced_at ? all_lanes : time < thread.synced_at ? thread.synced_with : thread.lane_bit;
}

[[noreturn]] void report(const Accesses &earlier, const char *kind, u32 site) {
    if (earlier.time == in_flight)
        fail(launch_failed, site, "race on shared memory with the cp.async of line %u, which no wait has covered", earlier.line);
    fail(launch_failed, site, "race on shared memory with another thread's %s (last at line %u): no barrier lies between them",
         kind, earlier.line);
}

inline void must_follow(const Accesses &earlier, const char *kind, u32 site) {
    if (earlier.time < block.barrier_at) return;
    const Thread &thread = *block.current;
    if (earlier.time == in_flight || earlier.warp != thread.warp->index || earlier.lanes & ~lanes_before(thread, earlier.time))
        report(earlier, kind, site);
}

inline Accesses access_now(u32 lanes, u32 site) { return {block.now, lanes, line_of(site), false, block.current->warp->index}; }

// Adds an access that does not race with those in the set.
inline void join(Accesses &set, Accesses access) {
    if (set.time >= block.barrier_at) {
        if (set.warp == access.warp)
            access.lanes |= set.lanes & ~lanes_before(*block.current, set.time);
        else
            access.warp = several_warps;
    }
    set = access;
}

inline void read_by(u32 lanes, u32 offset, u32 site) {
    Accesses access = access_now(lanes, site);
    each_cell(offset, site, [&](Cell &cell) {
        must_follow(cell.writes, "write", site);
        if (cell.reads.warp != several_warps || cell.reads.time < block.barrier_at) join(cell.reads, access);
    });
}

}  // namespace

void reset(size_t bytes) { cells.assign((bytes >> block.code->grain) + 1, Cell{}); }

void read(u32 offset, u32 site) { read_by(block.current->lane_bit, offset, site); }

void read_as_warp(u32 offset, u32 site) { read_by(0, offset, site); }

void write(u32 offset, u32 site) {
    Accesses access = access_now(block.current->lane_bit, site);
    each_cell(offset, site, [&](Cell &cell) {
        must_follow(cell.writes, "write", site);
        must_follow(cell.reads, "read", site);
        cell = {access, {}};
    });
}

void atomic(u32 offset, u32 site) {
    Accesses access = access_now(block.current->lane_bit, site);
    access.is_atomic = true;
    each_cell(offset, site, [&](Cell &cell) {
        if (!cell.writes.is_atomic) must_follow(cell.writes, "write", site);
        must_follow(cell.reads, "read", site);
        join(cell.writes, access);
    });
}

void begin_copy(u32 offset, u32 site) {
    write(offset, site);
    each_cell(offset, site, [](Cell &cell) { cell.writes.time = in_flight; });
}

void end_copy(u32 offset, u32 site) {
    each_cell(offset, site, [](Cell &cell) { cell.writes.time = block.now; });
}

}  // namespace simcuda::races
