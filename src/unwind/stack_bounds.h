// How far up from a stack pointer memory can be read without asking the kernel.
//
// A thread's own stack is checked once, page by page, and remembered. Any other, such as a fiber's,
// may be freed at any time, so nothing about it is remembered.
#pragma once

#include <cstdint>

namespace spoor {

struct KnownStack {
  uintptr_t low;
  uintptr_t high;
  uintptr_t gap;  // An unreadable page below it: what lies lower is another stack.
};

// The default model may call malloc on a thread's first use.
[[gnu::tls_model("initial-exec")]] inline thread_local constinit KnownStack known_stack{};

uintptr_t explore_stack_above(uintptr_t sp);

// The end of the readable memory from `sp` on, which must itself be readable. Signal-safe.
inline uintptr_t readable_above(uintptr_t sp) {
  return sp >= known_stack.low && sp < known_stack.high ? known_stack.high
                                                        : explore_stack_above(sp);
}

}  // namespace spoor
