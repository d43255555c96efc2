// What every function of the driver has in common: the lock, the current context, handles and errors.
// Everything that the driver's headers declare is used only under that lock.
#pragma once

#include <cuda.h>

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace simcuda::driver {

// The primary context of a device, which is its only one. Its address is its handle.
struct Context {
    int retained = 0;
    CUresult poison = CUDA_SUCCESS;
    int64_t bytes = 0;
};

// What a handle stands for.
struct Object {
    Context *context = nullptr;
    virtual ~Object() = default;
    virtual const char *count_name() const = 0;
};

// See simcuda_set.
struct Settings {
    int64_t seed = 0, memory = int64_t{8} << 30, version = 12000, devices = 2, capability = 86,
            multiprocessors = 28, init = 0, hold = 0, drop_wait = 0;
};

// See simcuda_count.
struct Counts {
    int64_t pinned_blocks = 0, pinned_bytes = 0, allocations = 0, bytes = 0, pushed = 0, pending = 0, blocked = 0,
            direct_kernels = 0, graph_kernels = 0, graph_launches = 0, bytes_up = 0, bytes_down = 0,
            injected_failures = 0, dropped_waits = 0, peak_bytes = 0, peak_busy_streams = 0;
};

struct PlannedFailure {
    int calls_left;
    CUresult code;
};

constexpr int most_devices = 8;

struct State {
    std::mutex lock;
    std::condition_variable_any settings_changed;
    Settings settings;
    Counts counts;
    bool initialized = false;
    Context contexts[most_devices];
    std::map<const void *, std::shared_ptr<Object>> objects;
    std::map<std::string, int64_t> calls;
    std::map<std::string, PlannedFailure> failures;
    std::deque<std::string> violations;
};

// Like all global state here it is never destroyed, since threads may call while the process exits.
extern State &state;

enum Rules : unsigned {
    at_any_time = 0,
    after_init = 1,
    in_context = 2 | after_init,  // and that context is not poisoned
    allocates = 4,
};

// Runs the body of an exported function under the lock, if its rules are met.
CUresult call(const char *function, unsigned rules, const std::function<void()> &body);

// Ends the call with an error that a right program may get too.
[[noreturn]] void fail(CUresult code);
// Ends the call with an error, and records a violation.
[[noreturn]] void refuse(CUresult code, const std::string &reason);
// Records a violation, and lets the call go on.
void violation(const std::string &reason);

// Refuses an invalid value.
inline void require(bool condition, const char *reason) {
    if (!condition) refuse(CUDA_ERROR_INVALID_VALUE, reason);
}

// The place for a result.
template <class T>
T &out(T *place) {
    require(place, "the place for the result is null");
    return *place;
}

// The top of the calling thread's stack of contexts, which must not be empty.
Context &current();
void push(Context &);
Context &pop();

inline int ordinal(const Context &context) { return static_cast<int>(&context - state.contexts); }

// Gives an object of the current context a handle that has never been used.
void *new_handle(std::shared_ptr<Object>);
std::shared_ptr<Object> find_object(const void *handle, const char *noun);

// The T of the current context that a handle stands for.
template <class T>
std::shared_ptr<T> get(const void *handle) {
    auto object = std::dynamic_pointer_cast<T>(find_object(handle, T::noun));
    if (!object) refuse(CUDA_ERROR_INVALID_HANDLE, std::string("the handle is no ") + T::noun);
    return object;
}

template <class T>
void destroy(const void *handle) {
    get<T>(handle);
    state.objects.erase(handle);
}

std::string hex(uint64_t);

}  // namespace simcuda::driver
