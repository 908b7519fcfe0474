// Where the C library keeps what belongs to threads.
#pragma once

#include "base/address.h"

namespace spoor::os {

// An address above the first thread's frames, its arguments and its environment.
uintptr_t top_of_first_stack();
uintptr_t this_thread_pointer();
// Any address in the dynamic loader. Zero in a static program.
uintptr_t loader_address();
// Whether the process has never had a second thread. It may err towards no.
bool is_single_threaded();

// The same for every thread.
class ThreadLayout {
 public:
  // This asks the loader, and so takes its lock.
  static ThreadLayout find();

  // A thread's descriptor and the thread-local variables of the libraries that came with the
  // program. It may reach a little into unmapped memory.
  AddressRange storage_of(uintptr_t thread_pointer) const {
    return {thread_pointer - below_, thread_pointer + above_};
  }

 private:
  uintptr_t below_ = 0;
  uintptr_t above_ = 0;
};

}  // namespace spoor::os
