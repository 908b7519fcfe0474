#pragma once

#include <cstddef>

namespace spoor::os {

// How many processors this process may run on. At least one.
size_t usable_processors();

// Lets another thread run.
void yield_processor();

}  // namespace spoor::os
