// How far up from a stack pointer memory can be read without asking the kernel.
//
// A thread's own stack is checked once, page by page, and remembered. Any other, such as a fiber's,
// may be freed at any time, so nothing about it is remembered.
#pragma once

#include <cstdint>

#include "os/per_thread.h"
#include "os/thread_stack.h"

namespace spoor {

struct KnownStack {
  uintptr_t low;
  uintptr_t high;
  uintptr_t gap;  // An unreadable page below it: what lies lower is another stack.
};

SPOOR_PER_THREAD extern constinit KnownStack known_stack;

// As much of this thread's stack as is known to be readable.
inline AddressRange checked_stack() {
  const KnownStack& known = os::own_copy(known_stack);
  const AddressRange in_use = os::stack_in_use();
  return in_use.empty() ? AddressRange{known.low, known.high} : in_use;
}

uintptr_t explore_stack_above(uintptr_t sp);

// The end of the readable memory from `sp` on, which must itself be readable. Signal-safe.
inline uintptr_t readable_above(uintptr_t sp) {
  const AddressRange stack = checked_stack();
  return stack.contains(sp) ? static_cast<uintptr_t>(stack.end) : explore_stack_above(sp);
}

}  // namespace spoor
