#include "os/thread_memory.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#include <cstddef>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#else
constexpr char __libc_single_threaded = 0;
#endif

namespace spoor::os {

uintptr_t top_of_first_stack() { return getauxval(AT_RANDOM); }
uintptr_t this_thread_pointer() { return reinterpret_cast<uintptr_t>(__builtin_thread_pointer()); }
uintptr_t loader_address() { return _r_debug.r_ldbase; }
bool is_single_threaded() { return __libc_single_threaded != 0; }

// glibc publishes both sizes, for debuggers and sanitizers.
ThreadLayout ThreadLayout::find() {
  size_t storage_size = 65536;
  size_t alignment = 0;
  if (void* function = dlsym(RTLD_DEFAULT, "_dl_get_tls_static_info")) {
    reinterpret_cast<void (*)(size_t*, size_t*)>(function)(&storage_size, &alignment);
  }
  const auto* published =
      static_cast<const uint32_t*>(dlsym(RTLD_DEFAULT, "_thread_db_sizeof_pthread"));
  const size_t descriptor_size = published != nullptr ? *published : 4096;
  ThreadLayout layout;
#if defined(__arm__) || defined(__aarch64__)
  layout.below_ = descriptor_size;
  layout.above_ = storage_size;
#else
  layout.below_ = storage_size - (published != nullptr ? descriptor_size : 0);
  layout.above_ = descriptor_size;
#endif
  return layout;
}

}  // namespace spoor::os
