// Work at the very end of a process, and around fork.
#pragma once

namespace spoor::os {

// Called from a preloaded library's constructor, this runs `action` after every destructor.
// Standard error is open then, even if an exit handler has closed it.
void run_last_at_exit(void (*action)());

// Flushes the program's streams and ends it, with no more handlers run.
[[noreturn]] void exit_now(int status);

void run_around_fork(void (*before)(), void (*in_parent)(), void (*in_child)());

}  // namespace spoor::os
