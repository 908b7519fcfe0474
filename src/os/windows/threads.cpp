#include "os/windows/threads.h"

#include "os/address_space.h"
#include "os/mutex.h"
#include "os/per_thread.h"
#include "os/signal_stack.h"
#include "os/thread_stack.h"
#include "os/windows/native_text.h"

// The C library's description of this image's thread-local section.
extern "C" const IMAGE_TLS_DIRECTORY _tls_used;

namespace spoor::os {

uint64_t this_thread_id() { return GetCurrentThreadId(); }

std::string_view this_thread_name(std::span<char, kMaxThreadName> buffer) {
  return name_of_thread(GetCurrentThread(), buffer);
}

std::string_view name_of_thread(HANDLE thread, std::span<char, kMaxThreadName> buffer) {
  constexpr int kNameInformation = 38;
  struct {
    UNICODE_STRING name;
    wchar_t room[256];
  } record{};
  if (ZwQueryInformationThread(thread, kNameInformation, &record, sizeof record, nullptr) < 0)
    return {};
  for (std::wstring_view name = view_of(record.name); !name.empty(); name.remove_suffix(1)) {
    if (const std::string_view text = to_utf8(name, buffer); !text.empty()) return text;
  }
  return {};
}

bool has_thread_ended(DWORD id) {
  HANDLE thread = OpenThread(SYNCHRONIZE, FALSE, id);
  if (thread == nullptr) return GetLastError() == ERROR_INVALID_PARAMETER;
  const bool has_ended = WaitForSingleObject(thread, 0) == WAIT_OBJECT_0;
  NtClose(thread);
  return has_ended;
}

bool stop_thread(HANDLE thread, CONTEXT& context) {
  if (SuspendThread(thread) == MAXDWORD) return false;
  context.ContextFlags = CONTEXT_FULL;
  if (GetThreadContext(thread, &context) != 0) return true;
  ResumeThread(thread);
  return false;
}

uintptr_t top_of_thread_stack() { return stack_in_use().end; }

void* copy_in_this_thread(const void* original) {
  const ULONG index = *pointer_to<ULONG>(_tls_used.AddressOfIndex);
  return thread_block().local_storage[index] +
         (address_of(original) - _tls_used.StartAddressOfRawData);
}

// Any thread has enough left after an overflow to reach the reporter's stack. This is for the
// handlers that run before and after ours.
Status protect_this_thread() {
  ULONG size = 32 * kKiB;
  SetThreadStackGuarantee(&size);
  return {};
}

void protect_new_threads() {}

// The system's ways to wait on an address go through locks of their own, so this one polls.
void Mutex::wait() {
  constexpr int kSpins = 2000;
  constexpr int kYields = 100;
  for (int attempt = 0;; attempt += attempt < kSpins + kYields ? 1 : 0) {
    uint32_t expected = kFree;
    if (state_.load(std::memory_order_relaxed) == kFree &&
        state_.compare_exchange_weak(expected, kHeld, std::memory_order_acquire)) {
      return;
    }
    if (attempt >= kSpins) Sleep(attempt < kSpins + kYields ? 0 : 1);
  }
}

void Mutex::wake() {}

}  // namespace spoor::os
