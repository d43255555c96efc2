#include "memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "schedule.h"

namespace simcuda::driver {
namespace {

// Between blocks, so that an access beyond one does not land in the next.
constexpr size_t gap = 1 << 20;
// All that cuMemAlloc promises. No block is aligned better.
constexpr size_t device_alignment = 256;

auto &blocks = *new std::map<uint64_t, Block>;

uint64_t round_up(uint64_t value, uint64_t multiple) { return (value + multiple - 1) / multiple * multiple; }

void *map_inaccessible(void *at, size_t size) {
    return mmap(at, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0), -1, 0);
}

// The pattern is a NaN in floats of 16, 32 and 64 bits, and too large for an index.
void poison(const Block &block) {
    std::fill_n(reinterpret_cast<uint16_t *>(block.host), block.size / 2, 0x7ffb);
    if (block.size % 2) block.host[block.size - 1] = '\xfb';
}

void account(const Block &block, int sign) {
    Counts &counts = state.counts;
    int64_t bytes = sign * static_cast<int64_t>(block.size);
    if (block.pinned) {
        counts.pinned_blocks += sign;
        counts.pinned_bytes += bytes;
        return;
    }
    block.context->bytes += bytes;
    counts.allocations += sign;
    counts.bytes += bytes;
    counts.peak_bytes = std::max(counts.peak_bytes, counts.bytes);
}

uint64_t add(const Block &block) {
    poison(block);
    account(block, +1);
    blocks[block.start] = block;
    return block.start;
}

void remove(Block block) {
    account(block, -1);
    blocks.erase(block.start);
    if (block.pinned) {
        map_inaccessible(block.host, block.size);
    } else {
        std::free(block.host);
    }
}

// The real driver happens to wait for the device here, but does not promise to.
void free_block(uint64_t address, bool pinned) {
    const Block *block = find_block(address);
    if (!block || block->start != address || block->pinned != pinned)
        refuse(CUDA_ERROR_INVALID_VALUE, hex(address) + " is not the start of a live allocation of this kind");
    require(block->usable_in(current()), "the memory belongs to another context");
    if (const Work *work = pending_user(block->start, block->size))
        violation(hex(address) + " is freed before " + work->name + ", which uses it, is known to have ended");
    remove(*block);
}

size_t free_bytes() { return std::max<int64_t>(state.settings.memory - current().bytes, 0); }

}  // namespace

uint64_t reserve(size_t size, size_t alignment) {
    static uint64_t next = 0, end = 0;
    if (round_up(next, alignment) + size > end) {
        size_t length = std::max(size + alignment, size_t{4} << 30);
        void *range = map_inaccessible(nullptr, length);
        if (range == MAP_FAILED) fail(CUDA_ERROR_OUT_OF_MEMORY);
        next = reinterpret_cast<uint64_t>(range);
        end = next + length;
    }
    uint64_t start = round_up(next, alignment);
    next = start + size;
    return start;
}

const Block *find_block(uint64_t address) {
    auto after = blocks.upper_bound(address);
    if (after == blocks.begin()) return nullptr;
    const Block &block = std::prev(after)->second;
    return address - block.start < block.size ? &block : nullptr;
}

int free_blocks(const Context &context) {
    int freed = 0;
    for (auto next = blocks.begin(); next != blocks.end();) {
        const Block &block = next++->second;
        if (block.context != &context) continue;
        remove(block);
        freed++;
    }
    return freed;
}

}  // namespace simcuda::driver

using namespace simcuda::driver;

CUresult cuMemGetInfo(size_t *free, size_t *total) {
    return call(__func__, in_context, [&] {
        out(free) = free_bytes();
        out(total) = state.settings.memory;
    });
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size) {
    return call(__func__, in_context | allocates, [&] {
        CUdeviceptr &result = out(address);
        require(size > 0, "the size is 0");
        if (size > free_bytes()) fail(CUDA_ERROR_OUT_OF_MEMORY);
        uint64_t start = reserve(size + gap, 2 * device_alignment) + device_alignment;
        auto host = static_cast<char *>(std::malloc(size));
        if (!host) fail(CUDA_ERROR_OUT_OF_MEMORY);
        result = add({start, size, host, &current(), false, 0});
    });
}

CUresult cuMemFree(CUdeviceptr address) {
    return call(__func__, in_context, [&] { free_block(address, false); });
}

CUresult cuMemHostAlloc(void **address, size_t size, unsigned flags) {
    return call(__func__, in_context | allocates, [&] {
        void *&result = out(address);
        require(size > 0, "the size is 0");
        require(!(flags & ~(CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP)), "a flag is not simulated");
        size_t page = sysconf(_SC_PAGESIZE);
        if (size / page > static_cast<size_t>(sysconf(_SC_PHYS_PAGES))) fail(CUDA_ERROR_OUT_OF_MEMORY);
        uint64_t start = reserve(size + gap, page);
        auto host = reinterpret_cast<char *>(start);
        if (mprotect(host, size, PROT_READ | PROT_WRITE)) fail(CUDA_ERROR_OUT_OF_MEMORY);
        add({start, size, host, &current(), true, flags});
        result = host;
    });
}

CUresult cuMemFreeHost(void *address) {
    return call(__func__, in_context,
                [&] { free_block(reinterpret_cast<uint64_t>(address), true); });
}

CUresult cuPointerGetAttribute(void *data, CUpointer_attribute attribute, CUdeviceptr address) {
    return call(__func__, in_context, [&] {
        const Block *block = find_block(address);
        if (!block) fail(CUDA_ERROR_INVALID_VALUE);
        switch (attribute) {
        case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
            out(static_cast<unsigned *>(data)) = block->pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
            break;
        case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
            out(static_cast<int *>(data)) = ordinal(*block->context);
            break;
        case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
            out(static_cast<CUdeviceptr *>(data)) = block->start;
            break;
        case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
            out(static_cast<size_t *>(data)) = block->size;
            break;
        default:
            refuse(CUDA_ERROR_INVALID_VALUE, "attribute " + std::to_string(attribute) + " is not simulated");
        }
    });
}
