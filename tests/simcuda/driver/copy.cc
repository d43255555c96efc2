// Asynchronous copies.
#include <cstring>

#include "memory.h"
#include "stream.h"

using namespace simcuda::driver;

namespace {

// One end of a copy.
struct End {
    uint64_t address;
    bool pinned;
};

End on_device(CUdeviceptr address) { return {address, false}; }
End on_host(const void *address) { return {reinterpret_cast<uint64_t>(address), true}; }

void check(End end, size_t size) {
    const Block *block = find_block(end.address);
    if (!block || block->pinned != end.pinned)
        refuse(CUDA_ERROR_INVALID_VALUE,
               hex(end.address) + " is not in live " + (end.pinned ? "pinned" : "device") + " memory");
    require(block->usable_in(current()), "the memory belongs to another context");
    if (size > block->start + block->size - end.address)
        refuse(CUDA_ERROR_INVALID_VALUE,
               std::to_string(size) + " bytes at " + hex(end.address) + " pass the end of their allocation");
}

CUresult transfer(End to, End from, size_t size, std::string *reason) {
    const Block *target = find_block(to.address), *source = find_block(from.address);
    if (!target || !source) {
        *reason = hex(target ? from.address : to.address) + " has been freed";
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    std::memcpy(target->host + (to.address - target->start), source->host + (from.address - source->start), size);
    if (from.pinned) state.counts.bytes_up += size;
    if (to.pinned) state.counts.bytes_down += size;
    return CUDA_SUCCESS;
}

CUresult copy(const char *function, End to, End from, size_t size, CUstream stream) {
    return call(function, in_context, [&] {
        get_stream(stream);
        if (size == 0) return;
        check(to, size);
        check(from, size);
        submit(stream, {"a copy of " + std::to_string(size) + " bytes", false, {to.address, from.address},
                        [=](std::string *reason) { return transfer(to, from, size, reason); }});
    });
}

}  // namespace

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
    return copy(__func__, on_device(to), on_host(from), size, stream);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream) {
    return copy(__func__, on_host(to), on_device(from), size, stream);
}
