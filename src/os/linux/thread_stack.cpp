#include "os/thread_stack.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace spoor::os {

// pthread_getattr_np allocates, and reads /proc. But the kernel puts the first thread's random
// bytes above its stack, and the thread library puts each other thread's descriptor there.
uintptr_t top_of_thread_stack() {
  return syscall(SYS_gettid) == getpid() ? getauxval(AT_RANDOM) : pthread_self();
}

}  // namespace spoor::os
