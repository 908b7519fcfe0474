// What a crash report needs and a crashing process may have run out of: a stack, address space and
// descriptors.
#pragma once

#include "base/function_ref.h"
#include "base/result.h"

namespace spoor::os {

// Takes address space, but no memory, and no descriptor: programs close those they do not know.
Status set_reserves_aside();

// Frees the reserves and calls `work` on a large stack, with a fresh signal stack behind it.
// Signal-safe, for one thread at a time.
void call_with_reserves(FunctionRef<void()> work);

}  // namespace spoor::os
