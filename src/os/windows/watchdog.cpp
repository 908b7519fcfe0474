#include "os/windows/watchdog.h"

#include <atomic>

#include "os/windows/nt.h"

namespace spoor::os {
namespace {

constexpr uint64_t kNever = UINT64_MAX;

HANDLE alarm_changed = nullptr;
std::atomic<uint64_t> alarm_time{kNever};
std::atomic<void (*)()> alarm_action{nullptr};
std::atomic<DWORD> watchdog_id{0};
std::atomic<bool> is_watching{false};

DWORD WINAPI watch(void* /*unused*/) {
  for (is_watching = true;;) {
    uint64_t time = alarm_time;
    const uint64_t now = GetTickCount64();
    if (now < time) {
      const uint64_t wait = std::min<uint64_t>(time - now, INFINITE);
      WaitForSingleObject(alarm_changed, static_cast<DWORD>(wait));
    } else {
      alarm_action.load()();
      alarm_time.compare_exchange_strong(time, kNever);
    }
  }
}

// It is waited for, since the threads that are parked next may hold what it needs to start.
void start_watchdog() {
  constexpr ULONG kWithoutTellingLibraries = 2;
  constexpr uint64_t kPatienceMs = 250;
  if (alarm_changed == nullptr) alarm_changed = CreateEventW(nullptr, FALSE, FALSE, nullptr);
  HANDLE thread = nullptr;
  if (alarm_changed == nullptr ||
      NtCreateThreadEx(&thread, THREAD_ALL_ACCESS, nullptr, GetCurrentProcess(), watch, nullptr,
                       kWithoutTellingLibraries, 0, 0, 0, nullptr) < 0) {
    return;
  }
  watchdog_id = GetThreadId(thread);
  NtClose(thread);
  for (const uint64_t end = GetTickCount64() + kPatienceMs; !is_watching && GetTickCount64() < end;)
    Sleep(1);
}

}  // namespace

bool set_alarm(uint32_t milliseconds, void (*action)()) {
  cancel_alarm();
  if (watchdog_id == 0) start_watchdog();
  alarm_action = action;
  alarm_time = GetTickCount64() + milliseconds;
  SetEvent(alarm_changed);
  return is_watching;
}

void cancel_alarm() { alarm_time = kNever; }

bool is_alarm_due() { return GetTickCount64() >= alarm_time; }

void retire_watchdog() {
  is_watching = false;
  watchdog_id = 0;
}

bool is_watchdog(uint64_t thread) { return thread == watchdog_id; }

}  // namespace spoor::os
