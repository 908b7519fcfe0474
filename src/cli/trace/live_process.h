// spoor stack PID
//
// All threads are stopped together, just long enough to copy their registers and stacks. Everything
// else is done after they have been let go, from that copy and from memory that cannot change.
// If that turns out to need pages of the heap, the threads are stopped again to copy those as well.
#pragma once

#include "cli/session.h"
#include "report/inspection.h"

namespace spoor::cli {

Report report_of_process(Session& session, Inspector& inspector, uint64_t process);

}  // namespace spoor::cli
