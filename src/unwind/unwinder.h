// From a thread's registers to its stack, in this process or any other. Signal-safe.
#pragma once

#include "arch/registers.h"
#include "target/memory.h"
#include "target/module_binaries.h"
#include "unwind/raw_trace.h"

namespace spoor {

// It remembers what it has read, so use one for all the threads of a snapshot, one at a time.
class Unwinder {
 public:
  // A file is opened only for code that has no unwind table in memory.
  static Result<Unwinder*> create(Memory& memory, ModuleBinaries& binaries);

  // The frames are allocated in `results`. The only error is running out of memory.
  virtual Result<RawTrace> unwind(const Registers& registers, Arena& results) = 0;

 protected:
  ~Unwinder() = default;
};

}  // namespace spoor
