// C11's threads do not pass through pthread_create, and need signal stacks just the same.
#include <threads.h>

#include <cstdlib>

#include "os/linux/hooks/next.h"
#include "os/signal_stack.h"

namespace {

constinit spoor::os::Next<int(thrd_t*, thrd_start_t, void*)> next_create("thrd_create");

struct Start {
  thrd_start_t routine;
  void* argument;
};

int start_protected(void* erased) {
  const Start start = *static_cast<Start*>(erased);
  std::free(erased);
  (void)spoor::os::protect_this_thread();
  return start.routine(start.argument);
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
SPOOR_HOOK int thrd_create(thrd_t* thread, thrd_start_t routine, void* argument) {
  auto* start = static_cast<Start*>(std::malloc(sizeof(Start)));
  if (start == nullptr) return thrd_nomem;
  *start = {routine, argument};
  const int status = next_create.get()(thread, start_protected, start);
  if (status != thrd_success) std::free(start);
  return status;
}
