#pragma once

#include "os/self.h"
#include "os/windows/nt.h"

namespace spoor::os {

// What SetThreadDescription gave it, or as much of that as fits.
std::string_view name_of_thread(HANDLE thread, std::span<char, kMaxThreadName> buffer);

bool has_thread_ended(DWORD id);

// SuspendThread only asks. This returns once the thread has stopped, with its registers.
bool stop_thread(HANDLE thread, CONTEXT& context);

}  // namespace spoor::os
