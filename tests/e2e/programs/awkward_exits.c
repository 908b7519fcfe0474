// Programs that are hard to check at exit. Each leaks 4,096 bytes, and then ends by itself.
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void* volatile block;

static void* watchdog(void* unused) {
  sleep(600);
  abort();
  return unused;
}

static void* take_signals(void* signals) {
  int number = 0;
  sigwait(signals, &number);
  _exit(128 + number);
}

static void quit(int number) { exit(number - SIGALRM); }  // NOLINT(bugprone-signal-handler)

__attribute__((noinline)) static void leak(size_t alignment) {
  block = aligned_alloc(alignment, 4096);
  block = NULL;
}

// Stale copies of the pointer would keep the block alive.
__attribute__((noinline)) static void wipe_stack(void) {
  volatile char area[65536];
  for (size_t i = 0; i < sizeof area; ++i) area[i] = 0;
}

int main(int argc, char** argv) {
  static sigset_t signals;
  pthread_t thread;
  const char* way = argv[argc - 1];
  if (strcmp(way, "watchdog") == 0) pthread_create(&thread, NULL, watchdog, NULL);
  if (strncmp(way, "sigwait", 7) == 0) {
    sigfillset(&signals);
    sigdelset(&signals, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    pthread_create(&thread, NULL, take_signals, &signals);
  }
  if (strcmp(way, "reservation") == 0) {
    void** pages = mmap(NULL, 1UL << 38, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    pages[1UL << 33] = malloc(10);
  }
  if (strcmp(way, "handler") == 0) {
    signal(SIGALRM, quit);
    ualarm(20000, 0);
    for (size_t size = 1;; ++size) block = realloc(block, 1 + size % 100000);
  }
  leak(strcmp(way, "aligned") == 0 ? 2 << 20 : 16);
  wipe_stack();
  usleep(200000);
  if (strcmp(way, "sigwait-and-crash") == 0) *(volatile int*)block = 1;
  return 0;
}
