#pragma once

#include <cstddef>
#include <span>

#include "base/function_ref.h"
#include "base/result.h"

namespace spoor::os {

// Calls `work` on a new stack of `size` bytes, for what recurses too deeply for the caller's.
Status call_on_new_stack(size_t size, FunctionRef<void()> work);
// The same on memory of the caller's. It takes next to nothing of the present stack.
void call_on_stack(std::span<uint8_t> stack, FunctionRef<void()> work);

}  // namespace spoor::os
