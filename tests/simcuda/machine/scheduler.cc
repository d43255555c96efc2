#include "scheduler.h"

#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "collectives.h"
#include "order.h"

namespace simcuda::scheduler {
namespace {

// The stack that the machine's own calls need, beside a kernel's registers.
constexpr size_t stack_for_services = 32 << 10;

std::vector<Thread> threads;
std::vector<Warp> warps;
std::vector<char> locals;
uint64_t seed;
u8 lane_order[warp_size];

// The last runs first, so a warp goes as far ahead of the others as the barriers let it.
std::vector<Thread *> ready;
size_t stacks_used;
u32 alive, at_barrier, votes, counted_votes;

Fiber host;
int status;
char message[1024];

void wake(Warp &warp, u32 lanes) {
    for (u8 lane : lane_order)
        if (lanes >> lane & 1) ready.push_back(&warp.lanes[lane]);
}

void wake_all() {
    Order lanes(warp_size, seed), order(warps.size(), seed);
    for (u8 &lane : lane_order) lane = lanes.next();
    for (size_t i = 0; i < warps.size(); i++) {
        Warp &warp = warps[order.next()];
        warp.barrier_site = 0;
        wake(warp, warp.alive);
    }
}

// Threads that have ended are not waited for.
void try_barrier() {
    if (at_barrier == 0 || at_barrier < alive) return;
    counted_votes = votes;
    at_barrier = votes = 0;
    block.barrier_at = ++block.now;
    wake_all();
}

void try_collective(const Thread &thread) {
    Warp &warp = *thread.warp;
    bool aligned = thread.operation >= ldmatrix;
    u32 lanes = aligned ? all_lanes : thread.members & warp.alive;
    if (lanes & ~warp.waiting) return;
    for (u32 rest = lanes; rest; rest &= rest - 1) {
        const Thread &other = warp.lanes[__builtin_ctz(rest)];
        if (other.operation != thread.operation || other.members != thread.members ||
            (aligned && other.site != thread.site))
            return;
    }
    perform(thread.operation, warp, lanes);
    warp.waiting &= ~lanes;
    wake(warp, lanes);
}

[[noreturn]] void leave_block() {
    Fiber abandoned;
    simcuda_switch(&abandoned, host);
    __builtin_unreachable();
}

// Nothing is ready. A barrier waits for every thread, so one at least is stuck in a collective.
[[noreturn]] void report_deadlock() {
    const Warp *warp = warps.data();
    while (!warp->waiting) warp++;
    block.current = &warp->lanes[__builtin_ctz(warp->waiting)];
    u32 here = 0;
    for (u32 lane = 0; lane < warp_size; lane++)
        if (warp->waiting >> lane & 1 && warp->lanes[lane].site == block.current->site &&
            warp->lanes[lane].members == block.current->members)
            here |= 1u << lane;
    fail(launch_failed, block.current->site,
         "deadlock: a warp operation needs the lanes %#x, but only %#x reach it with that mask", block.current->members,
         here);
}

Thread &take_ready() {
    if (ready.empty()) report_deadlock();
    block.current = ready.back();
    ready.pop_back();
    return *block.current;
}

void end_thread(Thread &thread) {
    Warp &warp = *thread.warp;
    warp.alive &= ~thread.lane_bit;
    if (--alive == 0) leave_block();
    for (u32 rest = warp.waiting; rest; rest &= warp.waiting & (rest - 1))
        try_collective(warp.lanes[__builtin_ctz(rest)]);
    try_barrier();
}

// A thread that has not begun takes over the stack of one that has ended, so a kernel that never waits uses one.
[[noreturn]] void run_threads() {
    do {
        block.code->entry(&block.current->registers);
        end_thread(*block.current);
    } while (!take_ready().fiber);
    Fiber abandoned;
    simcuda_switch(&abandoned, block.current->fiber);
    __builtin_unreachable();
}

void switch_to_ready(Fiber *from) {
    Thread &next = take_ready();
    if (&next.fiber != from) simcuda_switch(from, next.fiber ? next.fiber : new_fiber(stacks_used++, run_threads));
}

}  // namespace

bool begin_launch(const Launch &launch, size_t local_bytes) {
    xyz size{launch.block[0], launch.block[1], launch.block[2]}, grid{launch.grid[0], launch.grid[1], launch.grid[2]};
    u32 count = size.x * size.y * size.z;
    seed = launch.seed;
    threads.resize(count);
    warps.resize((count + warp_size - 1) / warp_size);
    locals.resize(count * local_bytes);
    for (u32 i = 0; i < count; i++) {
        Thread &thread = threads[i];
        thread.warp = &warps[i / warp_size];
        thread.lane_bit = 1u << i % warp_size;
        thread.local = locals.data() + i * local_bytes;
        thread.registers = {{i % size.x, i / size.x % size.y, i / size.x / size.y},
                            size,
                            {},
                            grid,
                            i % warp_size,
                            u32(launch.dynamic_shared)};
    }
    return reserve_stacks(count, 2 * block.code->register_bytes + stack_for_services);
}

int run_block(xyz index, std::string *error) {
    for (u32 i = 0; i < warps.size(); i++) warps[i] = {&threads[i * warp_size], i, 0, 0, 0, 0};
    for (Thread &thread : threads) {
        thread.registers.ctaid = index;
        thread.fiber = nullptr;
        thread.synced_at = thread.committed_groups = 0;
        thread.copies.clear();
        thread.warp->alive |= thread.lane_bit;
    }
    locals.assign(locals.size(), char(poison));
    block.now = block.barrier_at = 1;
    alive = threads.size();
    status = stacks_used = at_barrier = votes = 0;
    ready.clear();
    wake_all();
    switch_to_ready(&host);
    if (status) *error = message;
    return status;
}

u32 barrier(u32 vote, u32 site) {
    Thread &thread = *block.current;
    u32 &expected = thread.warp->barrier_site;
    if (expected && expected != site)
        fail(illegal_instruction, site, "divergent barrier: other lanes of the warp wait at line %u",
             line_of(expected));
    expected = site;
    votes += vote;
    at_barrier++;
    try_barrier();
    switch_to_ready(&thread.fiber);
    return counted_votes;
}

void join_collective(collective operation, u32 members, u32 *words, u32 site) {
    Thread &thread = *block.current;
    if (!(members & thread.lane_bit))
        fail(illegal_instruction, site, "the mask %#x of a warp operation lacks the lane itself", members);
    thread.operation = operation;
    thread.members = members;
    thread.words = words;
    thread.site = site;
    thread.warp->waiting |= thread.lane_bit;
    try_collective(thread);
    switch_to_ready(&thread.fiber);
}

void trap(u32 site) { fail(launch_failed, site, "trap"); }

}  // namespace simcuda::scheduler

void simcuda::fail(int code, u32 site, const char *format, ...) {
    using namespace scheduler;
    char cause[sizeof message / 2];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const special &r = block.current->registers;
    std::snprintf(message, sizeof message, "%s, PTX line %u, block (%u, %u, %u), thread (%u, %u, %u): %s",
                  block.code->name, line_of(site), r.ctaid.x, r.ctaid.y, r.ctaid.z, r.tid.x, r.tid.y, r.tid.z, cause);
    status = code;
    leave_block();
}
