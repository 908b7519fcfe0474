// Thread-local variables that a signal handler may use: no thread's first use calls malloc.
//
//     SPOOR_PER_THREAD constinit int depth = 0;
//     ++os::own_copy(depth);
//
// Such a variable is not inline, and is used through own_copy() alone.
#pragma once

#ifdef _WIN32
// GCC emulates thread_local there, on the heap. But the loader gives each thread a copy of this
// section, whoever put something in it.
#define SPOOR_PER_THREAD [[gnu::section(".tls$")]]
#else
#define SPOOR_PER_THREAD [[gnu::tls_model("initial-exec")]] thread_local
#endif

namespace spoor::os {

#ifdef _WIN32
void* copy_in_this_thread(const void* original);

template <class T>
T& own_copy(T& variable) {
  return *static_cast<T*>(copy_in_this_thread(&variable));
}
#else
template <class T>
T& own_copy(T& variable) {
  return variable;
}
#endif

}  // namespace spoor::os
