// Logs its stack as glibc can, once from a signal handler, and then reads freed memory.
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int* volatile block;

static inline __attribute__((always_inline)) void log_stack(void) {
  void* addresses[32];
  const int count = backtrace(addresses, 32);  // @log_stack
  if (getenv("AS_STRINGS") == NULL) {
    backtrace_symbols_fd(addresses, count, STDOUT_FILENO);
    return;
  }
  char** lines = backtrace_symbols(addresses, count);
  for (int i = 0; i < count; ++i) puts(lines[i]);
  free(lines);
}

static void on_fault(int number) {
  log_stack();
  _exit(number == SIGSEGV ? 0 : 1);
}

__attribute__((noinline)) static void hidden(void) {
  log_stack();  // @hidden
}

// The fault is at the first instruction of a line, where stepping back would give another.
__attribute__((noinline)) int peek(const int* place) {
  return *place;  // @peek
}

int main(int argc, char** argv) {
  (void)argv;
  if (argc == 1) {
    hidden();  // @main
    return 0;
  }
  if (argc == 2) signal(SIGSEGV, on_fault);
  if (argc == 3) free(block = malloc(sizeof *block));
  return peek(block) + 1;
}
