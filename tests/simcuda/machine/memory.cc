#include "memory.h"

#include <cstring>

#include "races.h"

namespace simcuda::memory {
namespace {

const char *const space_names[] = {"generic", "global", "shared", "local", "const", "param"};

// A variable in this launch.
struct Window {
    const variable *declared;
    u32 address, size;
    space in;
    u32 offset;  // in shared or local memory
    char *host;  // null if each thread has its own
};

// The bytes that an access reaches.
struct Place {
    char *host;
    const Window *window;  // null in an allocation

    bool is_shared() const { return window && window->in == space_shared; }
};

const Launch *launch;
std::vector<Window> windows;
std::vector<char> shared;
u64 access_count;

// The allocations that the launch has used lately.
constexpr size_t recent_count = 8;
Allocation recent[recent_count];
size_t oldest;

u32 shared_offset(const Place &place) { return place.host - shared.data(); }

inline bool holds(u64 start, u64 size, u64 address, u32 bytes) {
    return address - start < size && bytes <= size - (address - start);
}

char *in_new_allocation(u64 address, u32 bytes, u32 site, const char *verb) {
    Allocation found = launch->find(address);
    if (!holds(found.start, found.size, address, bytes)) {
        if (!found.size)
            fail(illegal_address, site, "out-of-bounds %s of %u bytes at %#llx, which is in no allocation", verb, bytes,
                 address);
        fail(illegal_address, site, "out-of-bounds %s of %u bytes at offset %lld of an allocation of %zu", verb, bytes,
             (long long)(address - found.start), found.size);
    }
    recent[oldest++ % recent_count] = found;
    return found.host + (address - found.start);
}

[[noreturn]] void outside_variables(u64 address, u32 bytes, u32 site, const char *verb) {
    u64 nearest = ((address + (1 << (WINDOW_BITS - 1))) >> WINDOW_BITS) - 1;
    const char *name = space_names[space_of(site)];
    if (nearest >= windows.size())
        fail(illegal_address, site, "out-of-bounds %s of %u bytes at the %s address %#llx", verb, bytes, name, address);
    const Window &window = windows[nearest];
    fail(illegal_address, site, "out-of-bounds %s %s of %u bytes at offset %lld of %s, which has %u bytes of %s memory",
         name, verb, bytes, (long long)(address - window.address), window.declared->name, window.size,
         space_names[window.in]);
}

// Finds `bytes` at an address, which must be aligned to the size of the site's access.
__attribute__((always_inline)) inline Place locate(u64 address, u32 bytes, u32 site, const char *verb) {
    access_count++;
    space in = space_of(site);
    if (address & (bytes_of(site) - 1))
        fail(misaligned_address, site, "misaligned %s of %u bytes at the %s address %#llx", verb, bytes_of(site),
             space_names[in], address);
    if (in == space_generic || in == space_global) {
        if ((address - VARIABLE_BASE) >> 32) {
            for (const Allocation &a : recent)
                if (holds(a.start, a.size, address, bytes)) return {a.host + (address - a.start), nullptr};
            return {in_new_allocation(address, bytes, site, verb), nullptr};
        }
        address -= VARIABLE_BASE;
    } else if (in == space_shared) {
        address = u32(address);  // as a GPU cuts an address that is too wide for its space
    }
    u64 index = (address >> WINDOW_BITS) - 1;
    if (index >= windows.size()) outside_variables(address, bytes, site, verb);
    const Window &window = windows[index];
    if (!holds(window.address, window.size, address, bytes) || (in != window.in && in != space_generic))
        outside_variables(address, bytes, site, verb);
    return {(window.host ? window.host : block.current->local + window.offset) + (address - window.address), &window};
}

inline Place locate_writable(u64 address, u32 site) {
    Place place = locate(address, bytes_of(site), site, "write");
    if (place.window && place.window->host && !place.is_shared())
        fail(illegal_address, site, "write to %s, which is read-only", place.window->declared->name);
    return place;
}

u32 round_up(u32 bytes) { return (bytes + 15) / 16 * 16; }

}  // namespace

size_t begin_launch(const Launch &next) {
    launch = &next;
    access_count = 0;
    for (Allocation &a : recent) a = {};
    windows.clear();
    // All dynamic arrays start at offset 0.
    u32 shared_bytes = round_up(next.dynamic_shared), local_bytes = 0;
    for (u32 i = 0; i < block.code->variable_count; i++) {
        const variable &v = block.code->variables[i];
        Window window{&v, v.address, v.size, v.space, 0, nullptr};
        switch (v.storage) {
        case storage_module:
            window.host = static_cast<char *>(const_cast<void *>(v.data));
            break;
        case storage_launch:
            window.host = const_cast<char *>(next.parameters[i].data());
            break;
        case storage_dynamic:
            window.size = next.dynamic_shared;
            break;
        case storage_block:
            window.offset = shared_bytes + v.address % 16;  // aligned as its address is, for the cells of races
            shared_bytes = round_up(window.offset + v.size);
            break;
        case storage_thread:
            window.offset = local_bytes;
            local_bytes += round_up(v.size);
            break;
        }
        windows.push_back(window);
    }
    shared.resize(shared_bytes);
    for (Window &window : windows)
        if (window.in == space_shared) window.host = shared.data() + window.offset;
    return local_bytes;
}

void begin_block() {
    shared.assign(shared.size(), char(poison));
    races::reset(shared.size());
}

u64 accesses() { return access_count; }

void *load(u64 address, u32 site) {
    Place place = locate(address, bytes_of(site), site, "read");
    if (place.is_shared()) races::read(shared_offset(place), site);
    return place.host;
}

void *store(u64 address, u32 site) {
    Place place = locate_writable(address, site);
    if (place.is_shared()) races::write(shared_offset(place), site);
    return place.host;
}

void *atomic(u64 address, u32 site) {
    Place place = locate_writable(address, site);
    if (place.is_shared()) races::atomic(shared_offset(place), site);
    return place.host;
}

const void *matrix_row(u64 address, u32 site, bool used) {
    Place place = locate(address, bytes_of(site), site, "read");
    if (!place.is_shared()) fail(illegal_address, site, "ldmatrix reads outside shared memory");
    if (used) races::read_as_warp(shared_offset(place), site);
    return place.host;
}

void copy_async(u64 to, u64 from, u32 source_bytes, u32 site) {
    u32 bytes = bytes_of(site);
    if (source_bytes > bytes)
        fail(illegal_instruction, site, "cp.async of %u bytes has a source of %u", bytes, source_bytes);
    Copy &copy = block.current->copies.emplace_back();
    copy.offset = shared_offset(locate_writable(to, site));
    copy.site = site;
    copy.group = block.current->committed_groups;
    if (source_bytes)
        std::memcpy(copy.data, locate(from, source_bytes, SITE(line_of(site), space_global, bytes), "read").host,
                    source_bytes);
    races::begin_copy(copy.offset, site);
}

void commit_group() { block.current->committed_groups++; }

void wait_group(u32 pending) {
    Thread &thread = *block.current;
    auto copy = thread.copies.begin();
    for (; copy != thread.copies.end() && copy->group + pending < thread.committed_groups; ++copy) {
        std::memcpy(&shared[copy->offset], copy->data, bytes_of(copy->site));
        races::end_copy(copy->offset, copy->site);
    }
    thread.copies.erase(thread.copies.begin(), copy);
}

}  // namespace simcuda::memory
