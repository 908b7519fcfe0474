#pragma once

namespace spoor::os {

// From now on `action` runs in the child of each fork, where only the thread that forked is left.
// Windows has no fork.
void run_in_forked_child(void (*action)());

}  // namespace spoor::os
