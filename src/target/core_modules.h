// The modules of the process that a core file was made of, from its NT_FILE note.
#pragma once

#include "target/module_map.h"

namespace spoor {

// Each build id comes from the module's first page, which the kernel and gcore keep for that
// purpose. Where it is missing, the module has a path and a range only. The core is borrowed.
Result<ModuleMap> modules_of_core(Arena& arena, const ObjectFile& core);

}  // namespace spoor
