#pragma once

#include <span>

#include "os/windows/nt.h"

namespace spoor::os {

// Where a thread says that its stack is. Windows dispatches no exception on any other.
struct StackLimits {
  static StackLimits of_this_thread() {
    const ThreadBlock& thread = thread_block();
    return {thread.stack_allocation, thread.stack.StackLimit, thread.stack.StackBase};
  }

  void give_to_this_thread() const {
    ThreadBlock& thread = thread_block();
    thread.stack_allocation = allocation;
    thread.stack.StackLimit = low;
    thread.stack.StackBase = high;
  }

  void* allocation;
  void* low;
  void* high;
};

// Pages for call_on_stack(), whose overflow can be handled. Empty if there are none to be had.
std::span<uint8_t> map_stack(size_t size);

}  // namespace spoor::os
