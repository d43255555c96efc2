#include "fiber.h"

#include <sys/mman.h>

#ifndef __x86_64__
#error "The simulator's fibers are written for x86-64."
#endif

// swapcontext would make a system call at each switch.
asm(R"(
    .pushsection .text
    .globl simcuda_switch
    .hidden simcuda_switch
    .type simcuda_switch, @function
simcuda_switch:
    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
    ret
    .popsection
)");

namespace simcuda {
namespace {

constexpr size_t saved_registers = 6;

char *stacks;
size_t mapped, stride;

}  // namespace

bool reserve_stacks(size_t count, size_t bytes_each) {
    // An odd number of cache lines, so that the same variable of each fiber falls in another set of the cache.
    stride = (bytes_each + 4095) / 4096 * 4096 + 5 * 64;
    if (count * stride <= mapped) return true;
    void *memory =
        mmap(nullptr, count * stride, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) return false;
    if (stacks) munmap(stacks, mapped);
    stacks = static_cast<char *>(memory);
    mapped = count * stride;
    return true;
}

Fiber new_fiber(size_t stack, void (*start)()) {
    void **top = reinterpret_cast<void **>(stacks + (stack + 1) * stride);
    top[-1] = nullptr;  // where start's return address would be
    top[-2] = reinterpret_cast<void *>(start);
    return top - 2 - saved_registers;
}

}  // namespace simcuda
