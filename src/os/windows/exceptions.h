// What an exception of Windows says, in the terms of a signal.
#pragma once

#include "os/fault.h"
#include "os/windows/nt.h"

namespace spoor::os {

constexpr DWORD kHeapCorruption = 0xc0000374;
// The status that the C library ends with after SIGABRT. No exception has this code.
constexpr DWORD kAbortStatus = 3;

// A code that has no name is spelled out in `buffer`.
Fault decode_exception(const EXCEPTION_RECORD& record, const CONTEXT& context,
                       std::span<char, 10> buffer);

}  // namespace spoor::os
