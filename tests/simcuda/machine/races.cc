#include "races.h"

namespace simcuda::races {
namespace {

constexpr u8 several_warps = 0xff;
constexpr u32 in_flight = ~0u;

// The reads, or the writes, of one place that later accesses may still race with.
struct Accesses {
    u32 time;  // of the last
    u32 lanes;
    u32 site;
    u8 warp;
    bool is_atomic;
};

struct Cell {
    Accesses writes, reads;
};

// Sixteen bytes have one history until a smaller access splits it. Each of their cells then stands for
// as many bytes as the kernel's smallest store, so that every write covers whole cells.
struct Chunk {
    Cell whole;
    bool is_split;
};
constexpr u32 chunk_bytes = 16;

std::vector<Chunk> chunks;
std::vector<Cell> cells;

void split(u32 chunk) {
    u32 count = chunk_bytes >> block.code->grain;
    std::fill_n(&cells[chunk * count], count, chunks[chunk].whole);
    chunks[chunk].is_split = true;
}

template <typename Visit>
__attribute__((always_inline)) inline void each_cell(u32 offset, u32 site, Visit visit) {
    Chunk &chunk = chunks[offset / chunk_bytes];
    if (!chunk.is_split) {
        if (bytes_of(site) == chunk_bytes) return visit(chunk.whole);
        split(offset / chunk_bytes);
    }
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
        fail(launch_failed, site, "race on shared memory with the cp.async of line %u, which no wait has covered",
             line_of(earlier.site));
    fail(launch_failed, site,
         "race on shared memory with another thread's %s (last at line %u): no barrier lies between them", kind,
         line_of(earlier.site));
}

inline void must_follow(const Accesses &earlier, const char *kind, u32 site) {
    if (earlier.time < block.barrier_at) return;
    const Thread &thread = *block.current;
    if (earlier.time == in_flight || earlier.warp != thread.warp->index ||
        earlier.lanes & ~lanes_before(thread, earlier.time))
        report(earlier, kind, site);
}

// Adds an access by the current warp, which does not race with those in the set.
inline void join(Accesses &set, u32 lanes, u32 site) {
    const Thread &thread = *block.current;
    if (set.time < block.barrier_at) {
        set.warp = thread.warp->index;
        set.lanes = lanes;
    } else if (set.warp == thread.warp->index) {
        set.lanes = lanes | (set.lanes & ~lanes_before(thread, set.time));
    } else {
        set.warp = several_warps;
    }
    set.time = block.now;
    set.site = site;
}

inline void read_by(u32 lanes, u32 offset, u32 site) {
    each_cell(offset, site, [=](Cell &cell) __attribute__((always_inline)) {
        must_follow(cell.writes, "write", site);
        join(cell.reads, lanes, site);
    });
}

// A write that follows all earlier accesses stands for them from then on.
void write_at(u32 time, u32 offset, u32 site) {
    const Thread &thread = *block.current;
    auto overwrite = [&](Cell &cell) { cell = {{time, thread.lane_bit, site, u8(thread.warp->index), false}, {}}; };
    each_cell(offset, site, [&](Cell &cell) {
        must_follow(cell.writes, "write", site);
        must_follow(cell.reads, "read", site);
        overwrite(cell);
    });
    if (Chunk &chunk = chunks[offset / chunk_bytes]; chunk.is_split && bytes_of(site) == chunk_bytes) {
        overwrite(chunk.whole);
        chunk.is_split = false;
    }
}

}  // namespace

void reset(size_t bytes) {
    chunks.assign(bytes / chunk_bytes, Chunk{});
    cells.resize(bytes >> block.code->grain);
}

void read(u32 offset, u32 site) { read_by(block.current->lane_bit, offset, site); }

void read_as_warp(u32 offset, u32 site) { read_by(0, offset, site); }

void write(u32 offset, u32 site) { write_at(block.now, offset, site); }

void atomic(u32 offset, u32 site) {
    each_cell(offset, site, [=](Cell &cell) {
        if (!cell.writes.is_atomic) must_follow(cell.writes, "write", site);
        must_follow(cell.reads, "read", site);
        join(cell.writes, block.current->lane_bit, site);
        cell.writes.is_atomic = true;
    });
}

void begin_copy(u32 offset, u32 site) { write_at(in_flight, offset, site); }

void end_copy(u32 offset, u32 site) {
    each_cell(offset, site, [](Cell &cell) { cell.writes.time = block.now; });
}

}  // namespace simcuda::races
