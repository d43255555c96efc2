// What the lanes of a warp do together.
#pragma once

#include "state.h"

namespace simcuda {

// Carries out an operation that all of `lanes` have reached, and leaves the results in their words.
void perform(collective, Warp &, u32 lanes);

}  // namespace simcuda
