#include "os/heap.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

// NOLINTBEGIN(*-reserved-identifier, readability-identifier-naming, *-no-int-to-ptr)
extern "C" {
void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_memalign(size_t, size_t);
void* __libc_realloc(void*, size_t);
void __libc_free(void*);
}

namespace spoor::os {

void* heap_allocate(size_t size) { return __libc_malloc(size); }
void* heap_allocate_zeroed(size_t size) { return __libc_calloc(1, size); }
void* heap_allocate_aligned(size_t alignment, size_t size) {
  return __libc_memalign(alignment, size);
}
void* heap_reallocate(void* block, size_t size) { return __libc_realloc(block, size); }
void heap_free(void* block) { __libc_free(block); }

void* system_map(void* address, size_t size, int protection, int flags, int file, int64_t offset) {
#if defined(SYS_mmap2)
  constexpr int64_t kUnit = 4096;
  if (offset % kUnit != 0) {
    errno = EINVAL;
    return MAP_FAILED;
  }
  return reinterpret_cast<void*>(syscall(SYS_mmap2, address, size, protection, flags, file,
                                         static_cast<long>(offset / kUnit)));
#elif defined(__s390x__)
  const long arguments[] = {
      reinterpret_cast<long>(address), static_cast<long>(size), protection, flags, file, offset};
  return reinterpret_cast<void*>(syscall(SYS_mmap, arguments));
#else
  return reinterpret_cast<void*>(
      syscall(SYS_mmap, address, size, long{protection}, long{flags}, long{file}, offset));
#endif
}

void* system_remap(void* address, size_t old_size, size_t new_size, int flags, void* target) {
  return reinterpret_cast<void*>(
      syscall(SYS_mremap, address, old_size, new_size, long{flags}, target));
}

int system_unmap(void* address, size_t size) {
  return static_cast<int>(syscall(SYS_munmap, address, size));
}

}  // namespace spoor::os
// NOLINTEND(*-reserved-identifier, readability-identifier-naming, *-no-int-to-ptr)
