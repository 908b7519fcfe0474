#include "os/exit.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

// NOLINTNEXTLINE(*-reserved-identifier, readability-identifier-naming)
extern "C" int __cxa_thread_atexit_impl(void (*destructor)(void*), void* object, void* library);
// NOLINTBEGIN(*-reserved-identifier, readability-identifier-naming)
extern "C" void _IO_list_lock();
extern "C" void _IO_list_unlock();
extern "C" void _IO_list_resetlock();
// NOLINTEND(*-reserved-identifier, readability-identifier-naming)

namespace spoor::os {
namespace {

void (*last_action)() = nullptr;
int kept_standard_error = -1;

// Not sooner than this: a daemon that closed the descriptor expects its reader to see the end.
void keep_standard_error(void* /*unused*/) {
  if (kept_standard_error < 0)
    kept_standard_error = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

void run_last_action(int /*status*/, void* /*unused*/) {
  if (kept_standard_error >= 0 && fcntl(STDERR_FILENO, F_GETFD) < 0)
    dup2(kept_standard_error, STDERR_FILENO);
  last_action();
}

}  // namespace

// exit() runs its thread's destructors first, and then the handlers in reverse. Libraries' own
// destructors are run by one that is registered after every constructor. Unlike atexit, on_exit
// does not count its handler among those.
void run_last_at_exit(void (*action)()) {
  last_action = action;
  on_exit(run_last_action, nullptr);
  __cxa_thread_atexit_impl(keep_standard_error, nullptr, &kept_standard_error);
}

// fflush would wait for a thread that is blocked reading a stream. This is what exit() does.
void exit_now(int status) {
  fcloseall();
  _exit(status);
}

void run_around_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  pthread_atfork(before, in_parent, in_child);
  // fork takes this lock after the handlers, but its holder may be waiting to allocate. The later
  // handler runs first.
  pthread_atfork(_IO_list_lock, _IO_list_unlock, _IO_list_resetlock);
}

}  // namespace spoor::os
