// The exception that this thread is handling, from the C++ library's own records.
#pragma once

#include <cstdint>

namespace spoor::os {

// Both are null if there is none, or if it is another language's.
struct Thrown {
  const void* object = nullptr;
  const void* type = nullptr;  // Its std::type_info.
};

// Asks the C++ library that the program was linked with, if there is one.
Thrown thrown_in_this_thread();
// Asks the one whose __cxa_get_globals is at this address.
Thrown thrown_according_to(uintptr_t get_globals);

}  // namespace spoor::os
