// Stacks that take turns on one thread of the host.
#pragma once

#include <cstddef>

namespace simcuda {

// A fiber that is not running is its stack pointer.
using Fiber = void *;

// Makes room for `count` stacks, in place of all earlier ones. Returns false if there is no memory.
bool reserve_stacks(size_t count, size_t bytes_each);

// A fiber on the given stack that will call `start`, which must not return.
Fiber new_fiber(size_t stack, void (*start)());

// Leaves the running fiber in `from`, and goes on with `to`.
extern "C" void simcuda_switch(Fiber *from, Fiber to);

}  // namespace simcuda
