#include <cstdio>
#include <string_view>

#include "schedule.h"
#include "simcuda.h"

using namespace simcuda::driver;

namespace {

template <class Owner>
struct Field {
    std::string_view name;
    int64_t Owner::*member;
};

#define FIELD(Owner, name) Field<Owner>{#name, &Owner::name}

constexpr Field<Settings> settings[] = {
    FIELD(Settings, seed),       FIELD(Settings, memory),          FIELD(Settings, version),
    FIELD(Settings, devices),    FIELD(Settings, multiprocessors), FIELD(Settings, init),
    FIELD(Settings, capability), FIELD(Settings, drop_wait),       FIELD(Settings, hold),
};

constexpr Field<Counts> counts[] = {
    FIELD(Counts, allocations),       FIELD(Counts, bytes),          FIELD(Counts, pinned_blocks),
    FIELD(Counts, pinned_bytes),      FIELD(Counts, pushed),         FIELD(Counts, pending),
    FIELD(Counts, blocked),           FIELD(Counts, direct_kernels), FIELD(Counts, graph_kernels),
    FIELD(Counts, graph_launches),    FIELD(Counts, bytes_up),       FIELD(Counts, bytes_down),
    FIELD(Counts, injected_failures), FIELD(Counts, dropped_waits),  FIELD(Counts, peak_bytes),
    FIELD(Counts, peak_busy_streams),
};

}  // namespace

int simcuda_set(const char *name, int64_t value) {
    std::lock_guard guard(state.lock);
    for (auto &setting : settings) {
        if (setting.name != name) continue;
        if (value < 0 || (setting.member == &Settings::devices && value > most_devices)) return -1;
        state.settings.*setting.member = value;
        if (setting.member == &Settings::seed) reseed();
        state.settings_changed.notify_all();
        return 0;
    }
    return -1;
}

void simcuda_fail(const char *function, int n, int code) {
    std::lock_guard guard(state.lock);
    state.failures.erase(function);
    if (n > 0) state.failures[function] = {n, static_cast<CUresult>(code)};
}

int simcuda_poison(int device, int code) {
    std::lock_guard guard(state.lock);
    if (device < 0 || device >= state.settings.devices) return -1;
    state.contexts[device].poison = static_cast<CUresult>(code);
    state.settings_changed.notify_all();
    return 0;
}

int64_t simcuda_count(const char *text) {
    std::lock_guard guard(state.lock);
    std::string_view name = text;
    for (auto &count : counts)
        if (count.name == name) return state.counts.*count.member;
    if (name == "violations") return state.violations.size();

    int64_t total = 0;
    if (name == "retained") {
        for (const Context &context : state.contexts) total += context.retained;
    } else if (name == "streams" || name == "events" || name == "modules" || name == "graphs") {
        for (auto &[handle, object] : state.objects) total += name == object->count_name();
    } else {
        return -1;
    }
    return total;
}

int64_t simcuda_calls(const char *function) {
    std::lock_guard guard(state.lock);
    return state.calls[function];
}

int simcuda_take_violation(char *text, size_t size) {
    std::lock_guard guard(state.lock);
    if (state.violations.empty()) return 0;
    std::snprintf(text, size, "%s", state.violations.front().c_str());
    state.violations.pop_front();
    return 1;
}
