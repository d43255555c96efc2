#include "machine.h"

#include <map>
#include <mutex>

#include "memory.h"
#include "order.h"
#include "scheduler.h"
#include "translation.h"

namespace simcuda {

struct Kernel {
    const std::string *module;
    Signature signature;
    mutable const program *code;
    mutable u64 accesses;  // in all its launches
    mutable bool is_optimized;
};

namespace {

constexpr services machine_services = {
    memory::load,         memory::store,      memory::atomic,     memory::copy_async,
    memory::commit_group, memory::wait_group, scheduler::barrier, scheduler::join_collective,
    scheduler::trap,
};

// -Og makes a kernel up to 2.5 times as fast, and takes about that much longer to compile than -O0. Most
// kernels of a test never run long enough to repay that. This many accesses take about a second.
constexpr u64 accesses_before_optimizing = 1 << 25;

// There is one machine, which runs one launch at a time.
std::mutex running;

std::mutex loading;
std::map<std::string, std::map<std::string, Kernel>> kernels;  // by module and entry

const program *connect(const program *code) {
    if (code) *code->services = machine_services;
    return code;
}

Signature signature_of(const program &code) {
    Signature signature{{}, code.max_threads, 0, code.target};
    for (u32 i = 0; i < code.variable_count; i++) {
        const variable &v = code.variables[i];
        if (v.storage == storage_launch) signature.parameter_sizes.push_back(v.size);
        if (v.storage == storage_block) signature.static_shared += v.size;
    }
    return signature;
}

bool fits(const Signature &signature, const Launch &launch) {
    std::vector<size_t> sizes;
    for (const std::vector<char> &parameter : launch.parameters) sizes.push_back(parameter.size());
    u64 threads = u64(launch.block[0]) * launch.block[1] * launch.block[2];
    return sizes == signature.parameter_sizes && threads > 0 && threads <= signature.max_threads && launch.grid[0] &&
           launch.grid[1] && launch.grid[2];
}

}  // namespace

const Kernel *load(const std::string &ptx, const std::string &entry, std::string *error) {
    std::lock_guard lock(loading);
    auto &[module, entries] = *kernels.try_emplace(ptx).first;
    if (!entries.count(entry)) {
        const program *code = connect(translate(module, entry, "-O0", error));
        if (!code) return nullptr;
        entries[entry] = {&module, signature_of(*code), code, 0, false};
    }
    return &entries[entry];
}

const Signature &signature(const Kernel &kernel) { return kernel.signature; }

int run(const Kernel &kernel, const Launch &launch, std::string *error) {
    std::lock_guard lock(running);
    if (!fits(kernel.signature, launch)) {
        *error = std::string(kernel.code->name) + ": the launch's sizes or parameters do not fit the kernel";
        return launch_failed;
    }
    if (kernel.accesses >= accesses_before_optimizing && !kernel.is_optimized) {
        const program *code = connect(translate(*kernel.module, kernel.code->name, "-Og", error));
        if (!code) return launch_failed;
        kernel.code = code;
        kernel.is_optimized = true;
    }
    block.code = kernel.code;
    if (!scheduler::begin_launch(launch, memory::begin_launch(launch))) {
        *error = std::string(kernel.code->name) + ": no memory for the stacks of its threads";
        return launch_failed;
    }
    uint64_t width = launch.grid[0], height = launch.grid[1], count = width * height * launch.grid[2],
             seed = launch.seed;
    Order order(count, seed);
    for (uint64_t done = 0; done < count; done++) {
        uint64_t i = order.next();
        memory::begin_block();
        if (int status =
                scheduler::run_block({u32(i % width), u32(i / width % height), u32(i / width / height)}, error))
            return status;
    }
    kernel.accesses += memory::accesses();
    return 0;
}

}  // namespace simcuda
