// How run_guarded() abandons its work.
//
// After a fault, the thread jumps back. After a timeout it may be waiting in the kernel, from where
// nothing can fetch it. So it is suspended for good, and the watchdog jumps back in its place, onto
// the stack that the report runs on. From then on the crashing thread is gone.
#pragma once

namespace spoor::os {

// Returns only if this thread is not in guarded work.
void abandon_guarded_work();

}  // namespace spoor::os
