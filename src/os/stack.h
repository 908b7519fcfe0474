#pragma once

#include <cstddef>

#include "base/function_ref.h"
#include "base/result.h"

namespace spoor::os {

// Calls `work` on a new stack of `size` bytes, for what recurses too deeply for the caller's.
Status call_on_new_stack(size_t size, FunctionRef<void()> work);

}  // namespace spoor::os
