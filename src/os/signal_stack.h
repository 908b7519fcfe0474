// A second stack for each thread, on which a handler can run when the first has overflowed.
#pragma once

#include "base/result.h"

namespace spoor::os {

// Gives the calling thread such a stack until it ends, unless it has one, and lets faults reach
// their handlers: the kernel kills a thread outright if it blocks the signal of its own fault.
Status protect_this_thread();

// Whether threads that start from now on are to be protected. Whoever starts them asks.
void protect_new_threads();
bool are_new_threads_protected();

}  // namespace spoor::os
