#pragma once

#include <cstdint>

namespace spoor::os {

// An address above every frame of the stack that this thread was started on, and in the same
// stretch of memory, which stays mapped while the thread lives. Signal-safe.
uintptr_t top_of_thread_stack();

}  // namespace spoor::os
