#pragma once

#include "os/system.h"

namespace spoor::os {

constexpr bool kCanFork = kIsLinux;

// Forks. Returns true in a copy of the process that nothing waits for: it has its own process
// group, a low priority, and none of the descriptors that would keep a client's pipe open. The
// process must have no other thread.
bool enter_background_copy();

}  // namespace spoor::os
