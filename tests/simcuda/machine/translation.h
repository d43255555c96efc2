// Has the translator compile an entry, and opens the result.
#pragma once

#include <string>

#include "state.h"

namespace simcuda {

// The optimization is a flag of gcc. Returns null and says why if the entry cannot be translated.
const program *translate(const std::string &ptx, const std::string &entry, const char *optimization,
                         std::string *error);

}  // namespace simcuda
