// Modules, their functions, and launches.
#include "module.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "../machine/machine.h"
#include "device.h"
#include "memory.h"
#include "stream.h"

using namespace simcuda::driver;

namespace {

struct Module : Object {
    static constexpr const char *noun = "module";
    const char *count_name() const override { return "modules"; }

    std::string ptx;
    std::map<std::string, CUfunction> functions;
};

struct Function : Object {
    static constexpr const char *noun = "function";
    const char *count_name() const override { return "functions"; }

    std::string name;
    const simcuda::Kernel *kernel = nullptr;
    size_t dynamic_shared_limit = 0;
};

// The error log among the options of a load.
class Log {
public:
    Log(unsigned count, const CUjit_option *options, void **values) {
        require(count == 0 || (options && values), "the options are null");
        for (unsigned i = 0; i < count; i++) {
            if (options[i] == CU_JIT_ERROR_LOG_BUFFER) {
                buffer = static_cast<char *>(values[i]);
            } else {
                require(options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, "an option is not simulated");
                size = &values[i];
            }
        }
        require(!buffer == !size, "the error log needs both a buffer and its size");
        // The size is the option's value itself, and is not pointed to.
        if (size) capacity = static_cast<unsigned>(reinterpret_cast<uintptr_t>(*size));
        write("");
    }

    const std::string &write(const std::string &text) {
        if (capacity == 0) return text;
        std::snprintf(buffer, capacity, "%s", text.c_str());
        *size = reinterpret_cast<void *>(std::strlen(buffer));
        return text;
    }

private:
    char *buffer = nullptr;
    void **size = nullptr;
    size_t capacity = 0;
};

void check_header(const char *ptx, Log &log) {
    const char *version = std::strstr(ptx, ".version "), *target = std::strstr(ptx, ".target ");
    int major, minor, capability;
    if (!version || !target || std::sscanf(version, ".version %d.%d", &major, &minor) != 2 ||
        std::sscanf(target, ".target sm_%d", &capability) != 1)
        refuse(CUDA_ERROR_INVALID_PTX, log.write("the module lacks .version or .target"));
    // PTX 7.x came with CUDA 11.x, and 8.x with 12.x.
    if ((major + 4) * 1000 + minor * 10 > state.settings.version) {
        log.write("PTX " + std::to_string(major) + "." + std::to_string(minor) + " is newer than the driver");
        fail(CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
    }
    if (capability > state.settings.capability)
        refuse(CUDA_ERROR_INVALID_PTX,
               log.write("the target sm_" + std::to_string(capability) + " is above the device's"));
}

// Translation may take seconds, in which other threads go on.
const simcuda::Kernel *translate(const std::string &ptx, const std::string &entry) {
    std::string reason;
    state.lock.unlock();
    const simcuda::Kernel *kernel = simcuda::load(ptx, entry, &reason);
    state.lock.lock();
    if (!kernel) refuse(CUDA_ERROR_INVALID_PTX, reason);
    return kernel;
}

void check_limits(const Function &function, const simcuda::Launch &launch) {
    auto limit = [&](const char *what, uint64_t value, uint64_t least, uint64_t most) {
        if (value >= least && value <= most) return;
        refuse(CUDA_ERROR_INVALID_VALUE, function.name + ": " + what + " is " + std::to_string(value) + ", not from " +
                                             std::to_string(least) + " to " + std::to_string(most));
    };
    limit("the grid's x", launch.grid[0], 1, INT32_MAX);
    limit("the grid's y", launch.grid[1], 1, 65535);
    limit("the grid's z", launch.grid[2], 1, 65535);
    limit("the block's x", launch.block[0], 1, 1024);
    limit("the block's y", launch.block[1], 1, 1024);
    limit("the block's z", launch.block[2], 1, 64);
    limit("the number of threads", launch.block[0] * launch.block[1] * launch.block[2], 1,
          std::min(simcuda::signature(*function.kernel).max_threads, 1024u));
    limit("the dynamic shared memory", launch.dynamic_shared, 0, function.dynamic_shared_limit);
}

// The memory that a context's kernels can reach.
simcuda::Allocation reachable(const Context &context, uint64_t address) {
    const Block *block = find_block(address);
    if (!block || !block->usable_in(context) || (block->pinned && !(block->flags & CU_MEMHOSTALLOC_DEVICEMAP)))
        return {};
    return {block->start, block->size, block->host};
}

std::vector<uint64_t> aligned_words(const std::vector<std::vector<char>> &parameters) {
    std::vector<uint64_t> words;
    for (auto &bytes : parameters)
        for (size_t at = 0; at + 8 <= bytes.size(); at += 8) std::memcpy(&words.emplace_back(), &bytes[at], 8);
    return words;
}

}  // namespace

CUresult cuModuleLoadDataEx(CUmodule *handle, const void *image, unsigned count, CUjit_option *options, void **values) {
    return call(__func__, in_context | allocates, [&] {
        CUmodule &result = out(handle);
        require(image, "the image is null");
        Log log(count, options, values);
        auto module = std::make_shared<Module>();
        module->ptx = static_cast<const char *>(image);
        check_header(module->ptx.c_str(), log);
        result = static_cast<CUmodule>(new_handle(module));
    });
}

CUresult cuModuleGetFunction(CUfunction *handle, CUmodule module_handle, const char *name) {
    return call(__func__, in_context, [&] {
        CUfunction &result = out(handle);
        require(name, "the name is null");
        auto module = get<Module>(module_handle);
        if (!module->functions.count(name)) {
            if (module->ptx.find(std::string(".entry ") + name + "(") == std::string::npos)
                refuse(CUDA_ERROR_NOT_FOUND, std::string("the module has no entry ") + name);
            auto function = std::make_shared<Function>();
            function->name = name;
            function->kernel = translate(module->ptx, name);
            size_t static_shared = simcuda::signature(*function->kernel).static_shared;
            if (static_shared > default_shared_limit)
                refuse(CUDA_ERROR_INVALID_PTX, function->name + " has over 48 KiB of static shared memory");
            function->dynamic_shared_limit = default_shared_limit - static_shared;
            module->functions.emplace(name, static_cast<CUfunction>(new_handle(function)));
        }
        result = module->functions[name];
    });
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value) {
    return call(__func__, in_context, [&] {
        auto function = get<Function>(handle);
        require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, "the attribute is not simulated");
        require(value >= 0 && value + simcuda::signature(*function->kernel).static_shared <= opt_in_shared_limit(),
                "the device has less shared memory");
        function->dynamic_shared_limit = value;
    });
}

Work simcuda::driver::kernel_work(const CUDA_KERNEL_NODE_PARAMS &p) {
    auto function = get<Function>(p.func);
    require(!p.extra && !p.kern && !p.ctx, "`extra`, `kern` and `ctx` are not simulated");
    auto find = [context = &current()](uint64_t address) { return reachable(*context, address); };
    simcuda::Launch launch{
        {p.gridDimX, p.gridDimY, p.gridDimZ}, {p.blockDimX, p.blockDimY, p.blockDimZ}, p.sharedMemBytes, {}, 0, find};
    check_limits(*function, launch);
    void **parameters = p.kernelParams;
    for (size_t size : simcuda::signature(*function->kernel).parameter_sizes) {
        require(parameters && *parameters, "a parameter is null");
        auto bytes = static_cast<const char *>(*parameters++);
        launch.parameters.emplace_back(bytes, bytes + size);
    }
    auto run = [kernel = function->kernel, launch](std::string *reason) mutable {
        launch.seed = draw();
        return static_cast<CUresult>(simcuda::run(*kernel, launch, reason));
    };
    return {"kernel " + function->name, true, aligned_words(launch.parameters), run};
}

CUresult cuLaunchKernel(CUfunction handle, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void **parameters,
                        void **extra) {
    return call(__func__, in_context, [&] {
        submit(stream, kernel_work({handle, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, parameters, extra,
                                    nullptr, nullptr}));
    });
}
