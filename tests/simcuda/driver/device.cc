// Initialization, devices and their primary contexts.
#include "device.h"

#include <cstdio>

#include "memory.h"
#include "schedule.h"

namespace simcuda::driver {

size_t opt_in_shared_limit() {
    switch (state.settings.capability) {
    case 70: case 72: return 96 << 10;
    case 75: return 64 << 10;
    case 80: case 87: return 163 << 10;
    case 90: case 100: return 227 << 10;
    default: return state.settings.capability < 70 ? default_shared_limit : 99 << 10;
    }
}

namespace {

Context &context_of(CUdevice device) {
    if (device < 0 || device >= state.settings.devices)
        refuse(CUDA_ERROR_INVALID_DEVICE, "there is no device " + std::to_string(device));
    return state.contexts[device];
}

// What this frees would leak in a process where another library retains the context too.
void reset(Context &context) {
    int left = discard_work(context) + free_blocks(context);
    for (auto next = state.objects.begin(); next != state.objects.end();) {
        auto object = next++;
        if (object->second->context != &context) continue;
        std::string name = object->second->count_name();
        left += name != "modules" && name != "functions";
        state.objects.erase(object);
    }
    if (left && !context.poison)
        violation("the context's last release finds " + std::to_string(left) + " things not freed or not finished");
}

}  // namespace
}  // namespace simcuda::driver

using namespace simcuda::driver;

CUresult cuInit(unsigned flags) {
    return call(__func__, at_any_time, [&] {
        require(flags == 0, "the flags are not 0");
        if (state.settings.init) fail(static_cast<CUresult>(state.settings.init));
        if (state.settings.devices == 0) fail(CUDA_ERROR_NO_DEVICE);
        state.initialized = true;
    });
}

CUresult cuDriverGetVersion(int *version) {
    return call(__func__, at_any_time, [&] { out(version) = state.settings.version; });
}

CUresult cuDeviceGetCount(int *count) {
    return call(__func__, after_init, [&] { out(count) = state.settings.devices; });
}

CUresult cuDeviceGet(CUdevice *device, int number) {
    return call(__func__, after_init, [&] {
        if (number < 0 || number >= state.settings.devices) fail(CUDA_ERROR_INVALID_DEVICE);
        out(device) = number;
    });
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
    return call(__func__, after_init, [&] {
        require(name && size > 0, "there is no room for the name");
        std::snprintf(name, size, "Simulated GPU %d", ordinal(context_of(device)));
    });
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    return call(__func__, after_init, [&] {
        context_of(device);
        int &result = out(value);
        switch (attribute) {
        case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: result = state.settings.capability / 10; break;
        case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: result = state.settings.capability % 10; break;
        case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: result = state.settings.multiprocessors; break;
        case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: result = opt_in_shared_limit(); break;
        case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING: result = 1; break;
        default: refuse(CUDA_ERROR_INVALID_VALUE, "attribute " + std::to_string(attribute) + " is not simulated");
        }
    });
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
    return call(__func__, after_init, [&] {
        context_of(device);
        out(bytes) = state.settings.memory;
    });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *handle, CUdevice device) {
    return call(__func__, after_init, [&] {
        Context &context = context_of(device);
        out(handle) = reinterpret_cast<CUcontext>(&context);
        context.retained++;
    });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    return call(__func__, after_init, [&] {
        Context &context = context_of(device);
        if (!context.retained) refuse(CUDA_ERROR_INVALID_CONTEXT, "the context is not retained");
        if (--context.retained == 0) reset(context);
    });
}

CUresult cuCtxPushCurrent(CUcontext handle) {
    return call(__func__, after_init, [&] {
        for (Context &context : state.contexts)
            if (context.retained && handle == reinterpret_cast<CUcontext>(&context)) return push(context);
        refuse(CUDA_ERROR_INVALID_CONTEXT, "the handle is no retained context");
    });
}

CUresult cuCtxPopCurrent(CUcontext *handle) {
    return call(__func__, after_init, [&] {
        Context &context = pop();
        if (handle) *handle = reinterpret_cast<CUcontext>(&context);
    });
}
