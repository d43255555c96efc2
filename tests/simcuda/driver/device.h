#pragma once

#include <cstddef>

namespace simcuda::driver {

// The shared memory that a block may have without opting in, and with.
constexpr size_t default_shared_limit = 48 << 10;
size_t opt_in_shared_limit();

}  // namespace simcuda::driver
