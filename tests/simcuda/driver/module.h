#pragma once

#include "schedule.h"

namespace simcuda::driver {

// Checks a launch, and returns it with a copy of its parameters.
Work kernel_work(const CUDA_KERNEL_NODE_PARAMS &);

}  // namespace simcuda::driver
