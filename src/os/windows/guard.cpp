#include "os/windows/guard.h"

#include <atomic>
#include <csetjmp>

#include "os/fault.h"
#include "os/windows/stack_limits.h"
#include "os/windows/threads.h"
#include "os/windows/watchdog.h"

namespace spoor::os {
namespace {

std::jmp_buf guard;
StackLimits limits_at_guard;
std::atomic<DWORD> guarded_thread{0};

[[noreturn]] void jump_back(Outcome outcome) {
  limits_at_guard.give_to_this_thread();
  std::longjmp(guard, static_cast<int>(outcome));
}

// Only once the thread stands still is it certain that it has not finished after all.
void take_over() {
  const DWORD id = guarded_thread;
  HANDLE thread = OpenThread(THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT, FALSE, id);
  if (thread == nullptr) return;
  if (CONTEXT context; stop_thread(thread, context)) {
    if (guarded_thread == id && is_alarm_due()) {
      retire_watchdog();
      jump_back(Outcome::kTimedOut);
    }
    ResumeThread(thread);
  }
  NtClose(thread);
}

}  // namespace

Outcome run_guarded(uint32_t milliseconds, FunctionRef<void()> work) {
  limits_at_guard = StackLimits::of_this_thread();
  // Without a frame to unwind to, longjmp just jumps.
  const int outcome = _setjmp(guard, nullptr);
  if (outcome == 0) {
    guarded_thread = GetCurrentThreadId();
    set_alarm(milliseconds, take_over);
    work();
  }
  guarded_thread = 0;
  cancel_alarm();
  return static_cast<Outcome>(outcome);
}

void abandon_guarded_work() {
  if (guarded_thread == GetCurrentThreadId()) jump_back(Outcome::kFaulted);
}

}  // namespace spoor::os
