#include "call.h"

#include <cinttypes>
#include <cstdio>
#include <vector>

#include "memory.h"

namespace simcuda::driver {

State &state = *new State;

namespace {

struct Error {
    CUresult code;
};

thread_local const char *function_in_progress = "";

struct ContextStack {
    std::vector<Context *> contexts;

    ~ContextStack() {
        if (contexts.empty()) return;
        std::lock_guard guard(state.lock);
        function_in_progress = "cuCtxPushCurrent_v2";
        violation("a thread ended without popping its context");
        state.counts.pushed -= contexts.size();
    }
};

thread_local ContextStack stack;

// Counts a call by this name, and returns the failure that was planned for it, if any.
CUresult count_call(const char *name) {
    state.calls[name]++;
    auto planned = state.failures.find(name);
    if (planned == state.failures.end() || --planned->second.calls_left > 0) return CUDA_SUCCESS;
    CUresult code = planned->second.code;
    state.failures.erase(planned);
    state.counts.injected_failures++;
    return code;
}

void admit(const char *function, unsigned rules) {
    auto has = [rules](Rules rule) { return (rules & rule) == rule; };
    CUresult by_name = count_call(function);
    CUresult by_kind = has(allocates) ? count_call("allocation") : CUDA_SUCCESS;

    if (has(after_init) && !state.initialized) refuse(CUDA_ERROR_NOT_INITIALIZED, "cuInit has not succeeded");
    if (has(in_context)) {
        if (!current().retained) refuse(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the current context has been released");
        if (current().poison) fail(current().poison);
    }
    if (by_name || by_kind) fail(by_name ? by_name : by_kind);
}

}  // namespace

CUresult call(const char *function, unsigned rules, const std::function<void()> &body) {
    std::lock_guard guard(state.lock);
    function_in_progress = function;
    try {
        admit(function, rules);
        body();
        return CUDA_SUCCESS;
    } catch (const Error &error) {
        return error.code;
    }
}

void fail(CUresult code) { throw Error{code}; }

void refuse(CUresult code, const std::string &reason) {
    violation(reason);
    fail(code);
}

void violation(const std::string &reason) {
    state.violations.push_back(function_in_progress + (": " + reason));
    std::fprintf(stderr, "simcuda: %s\n", state.violations.back().c_str());
}

Context &current() {
    if (stack.contexts.empty()) refuse(CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context");
    return *stack.contexts.back();
}

void push(Context &context) {
    stack.contexts.push_back(&context);
    state.counts.pushed++;
}

Context &pop() {
    Context &context = current();
    stack.contexts.pop_back();
    state.counts.pushed--;
    return context;
}

void *new_handle(std::shared_ptr<Object> object) {
    void *handle = reinterpret_cast<void *>(reserve(8, 8));
    object->context = &current();
    state.objects[handle] = std::move(object);
    return handle;
}

std::shared_ptr<Object> find_object(const void *handle, const char *noun) {
    auto found = state.objects.find(handle);
    if (found == state.objects.end())
        refuse(CUDA_ERROR_INVALID_HANDLE, std::string("the ") + noun + " has been destroyed, or never was one");
    if (found->second->context != &current())
        refuse(CUDA_ERROR_INVALID_HANDLE, std::string("the ") + noun + " belongs to another context");
    return found->second;
}

std::string hex(uint64_t value) {
    char text[20];
    std::snprintf(text, sizeof text, "0x%" PRIx64, value);
    return text;
}

}  // namespace simcuda::driver
