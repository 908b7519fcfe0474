#pragma once

#include <cstddef>

namespace spoor::os {

// How many processors this process may run on. At least one.
size_t usable_processors();

}  // namespace spoor::os
