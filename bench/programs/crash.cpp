// Crashes a few calls deep, after printing the time. With -DLIBBACKTRACE, that library reports it.
#include <csignal>
#include <cstdio>
#include <ctime>

#ifdef LIBBACKTRACE
#include <backtrace.h>

static backtrace_state* state = backtrace_create_state(nullptr, 0, nullptr, nullptr);

static void report(int number) {
  backtrace_print(state, 0, stderr);
  (void)signal(number, SIG_DFL);
}

static const auto earlier = signal(SIGSEGV, report);
#endif

static int* volatile target;

__attribute__((noinline)) static int descend(int depth) {
  if (depth == 0) return *target;
  const volatile int below = descend(depth - 1);
  return below;
}

int main(int argc, char** /*argv*/) {
  if (argc == 1) return 0;
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  printf("%ld.%09ld\n", now.tv_sec, now.tv_nsec);
  (void)fflush(stdout);
  return descend(argc * 5);
}
