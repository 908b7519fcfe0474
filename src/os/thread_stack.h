#pragma once

#include <cstdint>

#include "base/address.h"

namespace spoor::os {

// An address above every frame of the stack that this thread was started on, and in the same
// stretch of memory, which stays mapped while the thread lives. Signal-safe.
uintptr_t top_of_thread_stack();

// The readable part of the stack in use, a fiber's too, where the system keeps track of that.
inline AddressRange stack_in_use() {
  AddressRange stack;
#ifdef _WIN32
  asm volatile("mov %%gs:16, %0; mov %%gs:8, %1" : "=r"(stack.begin), "=r"(stack.end));
#endif
  return stack;
}

}  // namespace spoor::os
