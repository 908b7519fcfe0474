#pragma once

#include <cstdint>
#include <string_view>

namespace spoor::os {

// Such as SIGSEGV and SEGV_MAPERR. They are empty but for the signals that dump core.
struct SignalNames {
  std::string_view signal;
  std::string_view code;
};

SignalNames names_of_signal(int signal, int code);

// Whether a fault at `address` shows that the stack has run out.
bool is_at_end_of_stack(uint64_t address, uint64_t stack_pointer);

}  // namespace spoor::os
