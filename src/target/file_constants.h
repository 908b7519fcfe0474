// The code and constants of a process, as the files that they were loaded from have them.
#pragma once

#include "target/module_binaries.h"

namespace spoor {

// Empty unless all of the range is in one read-only segment of a module whose file was found.
Bytes constants_in_file(ModuleBinaries& binaries, uint64_t address, uint64_t size);

}  // namespace spoor
