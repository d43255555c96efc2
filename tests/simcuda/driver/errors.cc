// The names and descriptions of errors.
#include <cuda.h>

namespace {

struct Error {
    CUresult code;
    const char *name, *description;
};

#define ERROR(name, description) {CUDA_ERROR_##name, "CUDA_ERROR_" #name, description}

constexpr Error errors[] = {
    {CUDA_SUCCESS, "CUDA_SUCCESS", "no error"},
    ERROR(INVALID_VALUE, "invalid argument"),
    ERROR(OUT_OF_MEMORY, "out of memory"),
    ERROR(NOT_INITIALIZED, "the driver is not initialized"),
    ERROR(DEINITIALIZED, "the driver is shutting down"),
    ERROR(STUB_LIBRARY, "the driver is a stub library"),
    ERROR(DEVICE_UNAVAILABLE, "the device is busy or unavailable"),
    ERROR(NO_DEVICE, "no device was found"),
    ERROR(INVALID_DEVICE, "invalid device ordinal"),
    ERROR(INVALID_IMAGE, "invalid module image"),
    ERROR(INVALID_CONTEXT, "invalid context"),
    ERROR(NO_BINARY_FOR_GPU, "the module has no code for this device"),
    ERROR(ECC_UNCORRECTABLE, "an uncorrectable memory error"),
    ERROR(INVALID_PTX, "the PTX does not compile"),
    ERROR(JIT_COMPILER_NOT_FOUND, "the PTX compiler was not found"),
    ERROR(UNSUPPORTED_PTX_VERSION, "the PTX is newer than the driver"),
    ERROR(OPERATING_SYSTEM, "a call of the operating system failed"),
    ERROR(INVALID_HANDLE, "invalid handle"),
    ERROR(ILLEGAL_STATE, "not permitted in this state"),
    ERROR(NOT_FOUND, "the name was not found"),
    ERROR(NOT_READY, "not ready"),
    ERROR(ILLEGAL_ADDRESS, "an illegal memory access"),
    ERROR(LAUNCH_OUT_OF_RESOURCES, "the launch needs too many resources"),
    ERROR(LAUNCH_TIMEOUT, "a kernel timed out"),
    ERROR(CONTEXT_IS_DESTROYED, "the context is destroyed"),
    ERROR(ASSERT, "an assertion failed on the device"),
    ERROR(HARDWARE_STACK_ERROR, "a stack error on the device"),
    ERROR(ILLEGAL_INSTRUCTION, "an illegal instruction"),
    ERROR(MISALIGNED_ADDRESS, "a misaligned address"),
    ERROR(INVALID_ADDRESS_SPACE, "an address in the wrong space"),
    ERROR(INVALID_PC, "an invalid program counter"),
    ERROR(LAUNCH_FAILED, "a kernel failed"),
    ERROR(NOT_PERMITTED, "not permitted"),
    ERROR(NOT_SUPPORTED, "not supported"),
    ERROR(SYSTEM_NOT_READY, "the system is not ready"),
    ERROR(SYSTEM_DRIVER_MISMATCH, "the library and the kernel's driver differ in version"),
    ERROR(COMPAT_NOT_SUPPORTED_ON_DEVICE, "the device lacks forward compatibility"),
    ERROR(UNKNOWN, "unknown error"),
};

CUresult look_up(CUresult code, const char *Error::*field, const char **text) {
    if (!text) return CUDA_ERROR_INVALID_VALUE;
    *text = nullptr;
    for (const Error &error : errors)
        if (error.code == code) *text = error.*field;
    return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace

CUresult cuGetErrorName(CUresult code, const char **text) { return look_up(code, &Error::name, text); }

CUresult cuGetErrorString(CUresult code, const char **text) { return look_up(code, &Error::description, text); }
