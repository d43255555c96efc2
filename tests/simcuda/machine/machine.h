// The half of the simulated CUDA driver that executes PTX.
//
// It checks each access for bounds and alignment, and shared memory for races. Blocks run one after
// another, so it sees no race on global memory, and a thread that spins until another writes never ends.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace simcuda {

// A translated entry. It lasts for the process.
struct Kernel;

struct Signature {
    std::vector<size_t> parameter_sizes;
    unsigned max_threads;  // of a block
    size_t static_shared;  // bytes
    int target;            // 75 for sm_75
};

// Translates and compiles one entry of a module, or returns null and says why. The translator is the
// program `translate` beside this library, and its results are kept in $SIMCUDA_CACHE, or else beside it too.
const Kernel *load(const std::string &ptx, const std::string &entry, std::string *error);

const Signature &signature(const Kernel &);

// `size` bytes at the device address `start`, which lie at `host`. All zero for an address in no allocation.
struct Allocation {
    uint64_t start;
    size_t size;
    char *host;
};

struct Launch {
    unsigned grid[3], block[3];
    size_t dynamic_shared;
    std::vector<std::vector<char>> parameters;
    uint64_t seed;  // decides the order of blocks, warps and lanes
    std::function<Allocation(uint64_t)> find;
};

// Runs all blocks on the calling thread. Returns 0, or the CUDA error (700, 715, 716, 719) and says why.
int run(const Kernel &, const Launch &, std::string *error);

}  // namespace simcuda
