// The registers that the system hands to a signal handler. Signal-safe.
#pragma once

#include <array>
#include <cstdint>

namespace spoor::os {

struct Context {
  uint64_t pc = 0;
  bool is_thumb = false;
  unsigned count = 0;
  std::array<uint64_t, 32> registers{};  // In the order of their DWARF numbers.
};

// `context` is the handler's third argument, or what getcontext(3) filled in. On Windows it is a
// CONTEXT.
Context read_context(const void* context);

}  // namespace spoor::os
