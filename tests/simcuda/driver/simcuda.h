// The controls of the simulated CUDA driver. Each loaded copy of the library has a state of its own.
#ifndef SIMCUDA_H
#define SIMCUDA_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Changes a setting and returns 0, or returns -1 if the name is unknown or the value out of range.
//
//   seed             0        The order of work. With an even seed nothing runs before it is asked for.
//   memory           8 GiB    Of each device.
//   version          12000    Of the driver.
//   devices          2        At most 8.
//   capability       86
//   multiprocessors  28
//   init             0        What cuInit returns.
//   hold             0        While it is not 0, no copy or kernel runs, and whoever waits for one blocks.
//   drop_wait        0        The n-th cuStreamWaitEvent from now succeeds and does nothing.
int simcuda_set(const char *name, int64_t value);

// Makes the n-th call from now of a function return `code`; an n of 0 takes that back. The function has its
// exported name, such as "cuMemAlloc_v2", or is "allocation": any that makes memory, a stream, an event, a
// module or a graph.
void simcuda_fail(const char *function, int n, int code);

// Makes all later calls in a device's context return `code`, as a kernel's fault does. Returns 0, or -1 if
// there is no such device.
int simcuda_poison(int device, int code);

// Returns a count, or -1 if there is none of that name.
//
//   Now      allocations, bytes, pinned_blocks, pinned_bytes, streams, events, modules, graphs (executable ones
//            too), retained and pushed (contexts), pending (copies and kernels), blocked (threads, by a hold),
//            violations (not yet taken)
//   So far   direct_kernels, graph_kernels, graph_launches, bytes_up, bytes_down, injected_failures, dropped_waits
//   At most  peak_bytes, peak_busy_streams
int64_t simcuda_count(const char *name);

// Returns how often a function, named as for simcuda_fail, has been called.
int64_t simcuda_calls(const char *function);

// Moves the text of the oldest violation to `text`, cut to fit, and returns 1; or returns 0 if there is none.
// A violation is any misuse of the driver, whether or not the real one would refuse it. Each goes to stderr too.
int simcuda_take_violation(char *text, size_t size);

#ifdef __cplusplus
}
#endif

#endif
