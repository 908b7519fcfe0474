// A fiber would do, but is made on the heap.
#include "os/stack.h"

#include "os/pages.h"
#include "os/windows/stack_limits.h"

extern "C" void call_at_stack_top(void* argument, void (*function)(void*), void* top);

asm(R"(
  .text
  .def call_at_stack_top; .scl 3; .type 32; .endef
  .seh_proc call_at_stack_top
call_at_stack_top:
  push %rbp
  .seh_pushreg %rbp
  mov %rsp, %rbp
  .seh_setframe %rbp, 0
  .seh_endprologue
  lea -32(%r8), %rsp
  call *%rdx
  lea 0(%rbp), %rsp
  pop %rbp
  ret
  .seh_endproc
)");

namespace spoor::os {
namespace {

struct Switch {
  StackLimits limits;
  FunctionRef<void()> work;
};

// The limits change only here, since the old stack needs its own to grow.
void enter_stack(void* argument) {
  const auto& [limits, work] = *static_cast<const Switch*>(argument);
  const StackLimits before = StackLimits::of_this_thread();
  limits.give_to_this_thread();
  work();
  before.give_to_this_thread();
}

}  // namespace

// The guard pages leave room to dispatch the exception that they end in.
std::span<uint8_t> map_stack(size_t size) {
  constexpr size_t kForDispatch = 32 * kKiB;
  size += kForDispatch + page_size();
  uint8_t* pages = map_pages(size);
  if (pages == nullptr) return {};
  DWORD before = 0;
  VirtualProtect(pages, page_size(), PAGE_NOACCESS, &before);
  VirtualProtect(pages + page_size(), kForDispatch, PAGE_READWRITE | PAGE_GUARD, &before);
  return {pages, size};
}

Status call_on_new_stack(size_t size, FunctionRef<void()> work) {
  const std::span<uint8_t> stack = map_stack(size);
  if (stack.empty()) return Error::out_of_memory();
  call_on_stack(stack, work);
  unmap_pages(stack.data(), stack.size());
  return {};
}

void call_on_stack(std::span<uint8_t> stack, FunctionRef<void()> work) {
  Switch request{{stack.data(), stack.data(), stack.data() + stack.size()}, work};
  call_at_stack_top(&request, enter_stack, request.limits.high);
}

}  // namespace spoor::os
