// This process as a target. Signal-safe: no malloc, and none of the loader's locks.
#pragma once

#include "arch/registers.h"
#include "os/loader.h"
#include "target/local_memory.h"
#include "target/module_map.h"

namespace spoor {

// The registers that a signal handler was handed, as its third argument.
Registers registers_of(const void* context);

// Everything that is loaded now. It is best with /proc and one free descriptor, and needs neither.
Result<ModuleMap> modules_of_this_process(Arena& arena);

// In place, in an image that is known to be loaded still. Empty if it has none.
Bytes build_id_of(const os::LoadedImage& image);
// Tells an image from any other that is ever loaded at its address. Cheap. Zero if it has no id.
uint64_t image_identity(const os::LoadedImage& image);

// One image alone.
Result<Module> module_of(Arena& arena, const os::LoadedImage& image);

}  // namespace spoor
