#include "os/processors.h"

#include <sched.h>

namespace spoor::os {

size_t usable_processors() {
  cpu_set_t allowed;
  // It fails only on a machine with more processors than the set can hold.
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return CPU_SETSIZE;
  return static_cast<size_t>(CPU_COUNT(&allowed));
}

void yield_processor() { sched_yield(); }

}  // namespace spoor::os
