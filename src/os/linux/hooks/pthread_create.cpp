// Gives each new thread a signal stack, once the crash handler is installed.
#include <pthread.h>
#include <threads.h>

#include <cerrno>
#include <cstdlib>

#include "os/linux/hooks/next.h"
#include "os/signal_stack.h"

namespace {

using Routine = void* (*)(void*);
using Create = int(pthread_t*, const pthread_attr_t*, Routine, void*);

}  // namespace

// In a static program the original is there under this name, provided that something else from the
// C library needs it. thrd_create does.
extern "C" [[gnu::weak]] Create __pthread_create;

namespace {

constinit spoor::os::Next<Create> next_create("pthread_create");
[[gnu::used]] constexpr auto kBringsTheOriginal = &thrd_create;

struct Start {
  Routine routine;
  void* argument;
};

// It ends in a tail call, and so leaves no frame in the thread's stack.
void* start_protected(void* erased) {
  const Start start = *static_cast<Start*>(erased);
  std::free(erased);
  (void)spoor::os::protect_this_thread();  // The thread is worth more than its report.
  return start.routine(start.argument);
}

int create(pthread_t* thread, const pthread_attr_t* attributes, Routine routine, void* argument) {
  Create* original = &__pthread_create != nullptr ? &__pthread_create : next_create.get();
  if (original == nullptr) return ENOSYS;
  auto* start = static_cast<Start*>(
      spoor::os::are_new_threads_protected() ? std::malloc(sizeof(Start)) : nullptr);
  if (start == nullptr) return original(thread, attributes, routine, argument);
  *start = {routine, argument};
  const int error = original(thread, attributes, start_protected, start);
  if (error != 0) std::free(start);
  return error;
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
SPOOR_HOOK [[gnu::weak]] int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                                            Routine routine, void* argument) noexcept {
  return create(thread, attributes, routine, argument);
}

// The link option --wrap=pthread_create leads here. It also makes sure that this file is linked.
extern "C" int __wrap_pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                                     Routine routine, void* argument) {
  return create(thread, attributes, routine, argument);
}
