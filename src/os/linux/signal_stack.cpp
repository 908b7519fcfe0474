#include "os/signal_stack.h"

#include <pthread.h>
#include <sys/mman.h>

#include <atomic>
#include <cerrno>
#include <csignal>

#include "os/linux/signals.h"
#include "os/pages.h"

namespace spoor::os {
namespace {

// Ours needs little, but the program's own handlers run here too. Untouched pages cost nothing.
constexpr size_t kStackSize = sizeof(void*) * 16 * kKiB;

std::atomic<bool> protects_new_threads{false};
// The stacks of threads that ended, which spare short-lived threads three system calls each.
std::atomic<uint8_t*> spare_stacks[16];
pthread_once_t key_once = PTHREAD_ONCE_INIT;
pthread_key_t stack_key;
bool has_key = false;

uint8_t* acquire_stack() {
  for (std::atomic<uint8_t*>& spare : spare_stacks) {
    if (uint8_t* stack = spare.exchange(nullptr)) return stack;
  }
  uint8_t* pages = map_pages(page_size() + kStackSize);
  if (pages == nullptr) return nullptr;
  mprotect(pages, page_size(), PROT_NONE);
  return pages + page_size();
}

void release_stack(void* stack) {
  stack_t current{};
  sigaltstack(nullptr, &current);
  const stack_t none{.ss_flags = SS_DISABLE};
  // A thread that ends inside a handler is still standing on it.
  if (current.ss_sp == stack && sigaltstack(&none, nullptr) != 0) return;
  for (std::atomic<uint8_t*>& spare : spare_stacks) {
    uint8_t* vacant = nullptr;
    if (spare.compare_exchange_strong(vacant, static_cast<uint8_t*>(stack))) return;
  }
  unmap_pages(static_cast<uint8_t*>(stack) - page_size(), page_size() + kStackSize);
}

}  // namespace

Status protect_this_thread() {
  const sigset_t faults = signal_set(kFaultSignals);
  pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);

  stack_t stack{};
  if (sigaltstack(nullptr, &stack) == 0 && (stack.ss_flags & SS_DISABLE) == 0) return {};
  pthread_once(&key_once, [] { has_key = pthread_key_create(&stack_key, release_stack) == 0; });
  if (!has_key) return Error::system("cannot make a thread-specific key", EAGAIN);
  void* memory = pthread_getspecific(stack_key);
  if (memory == nullptr) memory = acquire_stack();
  if (memory == nullptr) return Error::out_of_memory();
  pthread_setspecific(stack_key, memory);
  stack = {.ss_sp = memory, .ss_flags = 0, .ss_size = kStackSize};
  if (sigaltstack(&stack, nullptr) != 0) return Error::system("cannot set a signal stack", errno);
  return {};
}

void protect_new_threads() { protects_new_threads = true; }

bool are_new_threads_protected() { return protects_new_threads; }

}  // namespace spoor::os
