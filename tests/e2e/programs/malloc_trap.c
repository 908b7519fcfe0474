// Preloaded before a crash reporter, it ends the process with status 99 if the heap is used after a
// fatal signal. The reporter's handler blocks SIGTERM, and the programs under test never do.
#include <signal.h>
#include <stddef.h>
#include <unistd.h>

void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* block, size_t size);
void* __libc_memalign(size_t alignment, size_t size);
void __libc_free(void* block);

static void check(void) {
  sigset_t blocked;
  if (sigprocmask(SIG_BLOCK, NULL, &blocked) == 0 && sigismember(&blocked, SIGTERM)) _exit(99);
}

void* malloc(size_t size) { return check(), __libc_malloc(size); }
void* calloc(size_t count, size_t size) { return check(), __libc_calloc(count, size); }
void* realloc(void* block, size_t size) { return check(), __libc_realloc(block, size); }
void* aligned_alloc(size_t boundary, size_t size) {
  return check(), __libc_memalign(boundary, size);
}
void free(void* block) { check(), __libc_free(block); }
