// Compares spoor_capture with glibc's backtrace: in a signal handler, in an over-aligned frame, on
// a fiber, and through each of the libraries that are named, which are loaded one after another.
#include <dlfcn.h>
#include <execinfo.h>
#include <spoor/spoor.h>
#include <ucontext.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace {

// The first entry differs: it is each one's own call site.
[[gnu::noinline]] int compare() {
  for (int repeat = 0; repeat < 3; ++repeat) {
    uintptr_t ours[128];
    void* theirs[128];
    const size_t depth = spoor_capture(ours, 128, 0);
    const int their_depth = backtrace(theirs, 128);
    const auto is_same = [](uintptr_t a, void* b) { return a == reinterpret_cast<uintptr_t>(b); };
    if (depth < 2 || !std::equal(ours + 1, ours + depth, theirs + 1, theirs + their_depth, is_same))
      abort();
  }
  return puts("same") < 0 ? 1 : 0;
}

[[gnu::noinline]] int compare_in_aligned_frame(size_t extra) {
  alignas(64) volatile char fixed[64] = {};
  auto* varying = static_cast<volatile char*>(__builtin_alloca(extra));
  varying[0] = 0;
  const int result = compare();
  return result + fixed[0] + varying[0];
}

void compare_on_fiber() {
  static char stack[65536];
  ucontext_t scheduler;
  ucontext_t fiber;
  getcontext(&fiber);
  fiber.uc_stack = {stack, 0, sizeof stack};
  fiber.uc_link = &scheduler;
  makecontext(
      &fiber, [] { compare_in_aligned_frame(20000); }, 0);
  swapcontext(&scheduler, &fiber);
}

}  // namespace

int main(int argc, char** argv) {
  compare_in_aligned_frame(static_cast<size_t>(argc));
  signal(SIGUSR1, [](int) { compare(); });
  raise(SIGUSR1);
  compare_on_fiber();
  for (int i = 1; i < argc; ++i) {
    void* library = dlopen(argv[i], RTLD_NOW);
    const auto through = reinterpret_cast<int (*)(int (*)())>(dlsym(library, "through"));
    printf("at %p\n", reinterpret_cast<void*>(through));
    through(compare);
    dlclose(library);
  }
}
