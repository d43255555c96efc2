// Has the translator compile an entry, and opens the result.
#pragma once

#include <string>

#include "state.h"

namespace simcuda {

// Returns null and says why if the entry cannot be translated.
const program *translate(const std::string &ptx, const std::string &entry, std::string *error);

}  // namespace simcuda
