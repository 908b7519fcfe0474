// A crash is an exception that reaches the filter of last resort, so those that a program handles
// are never seen. abort() raises none, and is caught as the C library's signal.
#include "os/fault.h"

#include <atomic>
#include <csignal>

#include "os/address_space.h"
#include "os/parking.h"
#include "os/stack.h"
#include "os/thrown.h"
#include "os/windows/exceptions.h"
#include "os/windows/guard.h"
#include "os/windows/stack_limits.h"
#include "os/windows/threads.h"
#include "os/windows/watchdog.h"

namespace spoor::os {
namespace {

constexpr size_t kWorkStackSize = 1 * kMiB;
// How long the other threads stay parked after a report. One that ran could end the process with
// another status; one that never did could hold a lock that the process needs in order to end.
constexpr uint32_t kLingerMs = 1000;

void (*report_fault)(const Fault&) = nullptr;
std::span<uint8_t> work_stack;
LPTOP_LEVEL_EXCEPTION_FILTER earlier_filter = nullptr;
void (*earlier_abort_handler)(int) = SIG_DFL;
std::atomic<bool> has_earlier_recovered{false};  // From a fault that was taken for a crash.

std::atomic<DWORD> elected_thread{0};
std::atomic<bool> is_lingering{false};
std::atomic<uint32_t> reports_made{0};
DWORD reported_code = 0;
uintptr_t reported_context = 0;

[[noreturn]] void end_process() {
  for (;;) TerminateProcess(GetCurrentProcess(), reported_code);
}

void end_own_election() {
  if (elected_thread != GetCurrentThreadId() || !is_lingering.exchange(false)) return;
  resume_parked_threads();
  elected_thread = 0;
}

// Wine may end the crashing thread alone. The watchdog ends too, or it could be all that keeps the
// process alive.
void stop_lingering() {
  if (!is_lingering.exchange(false)) return;
  if (!has_earlier_recovered && has_thread_ended(elected_thread)) end_process();
  const DWORD status = reported_code;
  retire_watchdog();
  resume_parked_threads();
  elected_thread = 0;
  TerminateThread(GetCurrentThread(), status);
}

// Nothing in a report may go to the program's own handlers.
void intercept_if_reporting() {
  const char mark = 0;
  abandon_guarded_work();
  if (address_of(&mark) - address_of(work_stack.data()) < work_stack.size()) end_process();
}

void make_report(const EXCEPTION_RECORD& record, const CONTEXT& context) {
  const DWORD crashed_thread = GetCurrentThreadId();
  reported_code = record.ExceptionCode;
  reported_context = address_of(&context);
  char code[10];
  Fault fault = decode_exception(record, context, code);
  fault.thread = crashed_thread;
  if (fault.is_abort) {
    // A thread's first question to the C++ library allocates, so ask before any thread is parked.
    run_guarded(kLingerMs, [] { thrown_in_this_thread(); });
  }
  report_fault(fault);
  if (GetCurrentThreadId() != crashed_thread) end_process();  // See guard.h.
  ++reports_made;
  is_lingering = true;
  if (!set_alarm(kLingerMs, stop_lingering)) end_own_election();
}

// An earlier filter often ends by calling abort, and the C library may call ours twice.
bool is_echo(const CONTEXT& context) {
  return elected_thread == GetCurrentThreadId() &&
         reported_context - address_of(&context) < 64 * kKiB;
}

// The thread may have overflowed its stack, so this takes little of it.
void report_once(const EXCEPTION_RECORD& record, const CONTEXT& context) {
  if (is_echo(context)) return;
  end_own_election();
  const uint32_t made_before = reports_made;
  for (DWORD nobody = 0; !elected_thread.compare_exchange_strong(nobody, GetCurrentThreadId());
       nobody = 0) {
    park_if_asked(&context);
  }
  if (reports_made != made_before && !has_earlier_recovered) {
    elected_thread = 0;  // It was in the report of the crash that is ending the process.
    return;
  }
  call_on_stack(work_stack, [&] { make_report(record, context); });
}

LONG call_earlier_filter(EXCEPTION_POINTERS* exception) {
  return earlier_filter != nullptr ? earlier_filter(exception) : EXCEPTION_CONTINUE_SEARCH;
}

// GCC's `throw` looks for a handler by raising this. It calls std::terminate if that returns.
bool is_search_for_catch(const EXCEPTION_RECORD& record) {
  constexpr DWORD kGccThrow = 0x20474343;
  return record.ExceptionCode == kGccThrow &&
         (record.ExceptionFlags & EXCEPTION_NONCONTINUABLE) == 0;
}

// The earlier filter may never return, so it comes second until it has shown that it recovers.
LONG WINAPI on_unhandled_exception(EXCEPTION_POINTERS* exception) {
  if (is_search_for_catch(*exception->ExceptionRecord)) return EXCEPTION_CONTINUE_EXECUTION;
  const bool goes_first = has_earlier_recovered;
  if (goes_first) end_own_election();  // If it recovered by a jump, what follows is no echo.
  if (!goes_first) report_once(*exception->ExceptionRecord, *exception->ContextRecord);
  has_earlier_recovered = true;  // It may do so by a jump.
  const LONG verdict = call_earlier_filter(exception);
  if (verdict == EXCEPTION_CONTINUE_EXECUTION) {
    end_own_election();
    return verdict;
  }
  has_earlier_recovered = false;
  if (goes_first) report_once(*exception->ExceptionRecord, *exception->ContextRecord);
  return verdict;
}

LONG WINAPI before_other_handlers(EXCEPTION_POINTERS* exception) {
  // OutputDebugString, for one, raises a mere notice.
  const bool is_notice = exception->ExceptionRecord->ExceptionCode >> 30 == 1;
  if (!is_notice) intercept_if_reporting();
  return EXCEPTION_CONTINUE_SEARCH;
}

// The search of a thread's frames for a handler takes stack too.
bool is_too_cramped_to_search() {
  constexpr uintptr_t kRoomNeeded = 6 * kKiB;
  const char mark = 0;
  return address_of(&mark) - address_of(thread_block().stack_allocation) <
         kLeastPageSize + kRoomNeeded;
}

// Two crashes would never reach the filter: a corrupt heap ends the process on the spot, and an
// overflow may leave no room to get there.
LONG WINAPI before_frames_are_searched(EXCEPTION_POINTERS* exception) {
  const DWORD code = exception->ExceptionRecord->ExceptionCode;
  const bool is_cramped = code == EXCEPTION_STACK_OVERFLOW && is_too_cramped_to_search();
  if (code == kHeapCorruption || is_cramped)
    report_once(*exception->ExceptionRecord, *exception->ContextRecord);
  if (!is_cramped) return EXCEPTION_CONTINUE_SEARCH;
  LONG verdict = EXCEPTION_CONTINUE_SEARCH;
  (void)call_on_new_stack(kWorkStackSize, [&] { verdict = call_earlier_filter(exception); });
  if (verdict != EXCEPTION_CONTINUE_EXECUTION) end_process();
  end_own_election();
  return verdict;
}

void step_to_caller(CONTEXT& context) {
  DWORD64 base = 0;
  DWORD64 frame = 0;
  void* data = nullptr;
  RUNTIME_FUNCTION* function = RtlLookupFunctionEntry(context.Rip, &base, nullptr);
  if (function == nullptr) return;
  RtlVirtualUnwind(UNW_FLAG_NHANDLER, base, context.Rip, function, &context, &data, &frame,
                   nullptr);
}

// The C library resets a handler before it calls it.
void on_abort(int signal) {
  intercept_if_reporting();
  std::signal(signal, on_abort);
  CONTEXT context;
  RtlCaptureContext(&context);
  step_to_caller(context);
  report_once({.ExceptionCode = kAbortStatus}, context);
  if (earlier_abort_handler == SIG_DFL) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
  end_own_election();
  if (earlier_abort_handler != SIG_IGN) std::exchange(earlier_abort_handler, SIG_DFL)(signal);
}

// The handlers must not be unloaded with the DLL that they may be in.
void pin_this_module() {
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                     reinterpret_cast<const wchar_t*>(&report_fault), &module);
}

}  // namespace

Status catch_faults(void (*report)(const Fault&)) {
  if (work_stack.empty()) work_stack = map_stack(kWorkStackSize);
  if (work_stack.empty()) return Error::out_of_memory();
  if (std::exchange(report_fault, report) != nullptr) return {};
  pin_this_module();
  AddVectoredExceptionHandler(/*First=*/1, before_other_handlers);
  AddVectoredExceptionHandler(/*First=*/0, before_frames_are_searched);
  earlier_filter = SetUnhandledExceptionFilter(on_unhandled_exception);
  earlier_abort_handler = std::signal(SIGABRT, on_abort);
  return {};
}

}  // namespace spoor::os
