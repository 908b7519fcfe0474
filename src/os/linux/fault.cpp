#include "os/fault.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <cerrno>
#include <csetjmp>

#include "os/address_space.h"
#include "os/linux/alarm.h"
#include "os/linux/reserves.h"
#include "os/linux/signals.h"
#include "os/pages.h"
#include "os/parking.h"
#include "os/self.h"

// glibc's record of its last words. A reference that the loader saw would tie the library to one
// version of glibc, so this one serves static programs alone, and dlsym the rest.
struct AbortRecord {
  unsigned size;
  char text[1];
};
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("hidden")]] AbortRecord* __abort_msg;

namespace spoor::os {
namespace {

constexpr int kDeadlineSignal = SIGABRT;
// Writing to a closed pipe or a full file must not change how the program ends.
constexpr int kSignalsOfWriting[] = {SIGPIPE, SIGXFSZ};

struct EarlierHandler {
  struct sigaction action {};
  std::atomic<bool> has_recovered{false};  // From a fault that was taken for a crash.
  std::atomic<bool> was_waived{false};     // The program has asked for the default action.
};

void (*report_fault)(const Fault&) = nullptr;
AbortRecord** abort_record = nullptr;
struct sigaction our_action;
EarlierHandler earlier_handlers[SIGSYS + 1];
std::atomic<uint32_t> reporting_thread{0};
std::atomic<sigjmp_buf*> active_guard{nullptr};

// The context of the fault that was reported last.
std::atomic<uintptr_t> reported_context{0};

uint32_t this_thread() { return static_cast<uint32_t>(this_thread_id()); }

// Straight to the kernel, past any library that has put its own functions in the C library's place.
void set_mask(int how, const sigset_t& signals) {
  syscall(SYS_rt_sigprocmask, how, &signals, nullptr, _NSIG / 8);
}

void restore_default_action(int signal) {
  static constexpr uint64_t kZeros[8] = {};
  syscall(SYS_rt_sigaction, signal, kZeros, nullptr, _NSIG / 8);
}

bool is_function(const struct sigaction& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

// Returns once this thread is the one to report. A forked child may inherit another's claim.
void await_election(const ucontext_t& context) {
  for (uint32_t holder = 0; !reporting_thread.compare_exchange_strong(holder, this_thread());) {
    if (syscall(SYS_tgkill, getpid(), holder, 0) != 0 && errno == ESRCH) continue;
    park_if_asked(&context);
    wait_while(reporting_thread, std::exchange(holder, 0), 1);
  }
}

void end_election() {
  resume_parked_threads();
  reporting_thread = 0;
}

void discard_pending(std::span<const int> numbers) {
  const sigset_t signals = signal_set(numbers);
  const timespec no_wait{};
  while (sigtimedwait(&signals, nullptr, &no_wait) > 0) {
  }
}

void report_and_stay_elected(const siginfo_t& info, const ucontext_t& context) {
  set_mask(SIG_SETMASK, our_action.sa_mask);
  await_election(context);
  call_with_reserves([&] {
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    // A handler that was installed later must not see the faults of guarded work.
    struct sigaction current[std::size(kCrashSignals)];
    for (size_t index = 0; index < std::size(current); ++index) {
      sigaction(kCrashSignals[index], &our_action, &current[index]);
    }
    discard_pending(kCrashSignals);  // An earlier handler may have raised one.
    report_fault(decode_fault(info, context));
    for (size_t index = 0; index < std::size(current); ++index) {
      sigaction(kCrashSignals[index], &current[index], nullptr);
    }
    discard_pending(kSignalsOfWriting);
    pthread_setcancelstate(cancel_state, nullptr);
  });
  reported_context = address_of(&context);
}

// An earlier handler often ends by calling abort. That is no new crash, but an echo of the first.
bool is_within_reported_fault(const ucontext_t& context) {
  const uintptr_t outer = reported_context.load();
  return address_of(&context) < outer && outer - address_of(&context) < 64 * kKiB;
}

// The first process of a container is immune to a signal that is merely sent, even by itself.
void go_on_as_first_process(const siginfo_t& info) {
  if (info.si_code > 0) _exit(128 + info.si_signo);  // A trap would have killed it.
  if (info.si_signo == SIGABRT && info.si_pid == 1) {
    // abort() will go on to fault on purpose, which is no second crash.
    for (const int signal : kCrashSignals) restore_default_action(signal);
  }
  end_election();
}

// Arranges for the signal to be fatal once the handler has returned, with the original registers.
void die_on_return(siginfo_t& info, ucontext_t& context) {
  const int signal = info.si_signo;
  if (getpid() == 1 && !will_repeat(info)) return go_on_as_first_process(info);
  restore_default_action(signal);
  for (int other = 1; other < NSIG; ++other) sigaddset(&context.uc_sigmask, other);
  sigdelset(&context.uc_sigmask, signal);
  if (will_repeat(info)) {
    start_alarm(signal, 1000);  // In case another thread has mended the cause.
  } else if (syscall(SYS_rt_tgsigqueueinfo, getpid(), this_thread(), signal, &info) != 0) {
    syscall(SYS_tgkill, getpid(), this_thread(), signal);
  }
}

// Nothing but its flags says what a handler is for. Those of the JVM, Go and .NET ask for system
// calls to be restarted, so they expect the program to go on; garbage collectors and WebAssembly
// engines work by protecting pages. A crash logger never returns, so it has to wait its turn.
bool should_go_first(const EarlierHandler& earlier, const siginfo_t& info,
                     const ucontext_t& context) {
  const auto flags = static_cast<unsigned>(earlier.action.sa_flags);
  if (info.si_code <= 0 || (flags & SA_RESETHAND) != 0) return false;
  if (earlier.has_recovered) return true;
  if ((flags & SA_SIGINFO) == 0) return false;
  const bool is_protected = info.si_signo == SIGSEGV && info.si_code == SEGV_ACCERR;
  return (flags & SA_RESTART) != 0 ||
         (is_protected && !decode_fault(info, context).is_stack_overflow);
}

bool is_still_unmapped(const siginfo_t& info) {
  if (info.si_signo != SIGSEGV || info.si_code != SEGV_MAPERR) return false;
  const uintptr_t page = reinterpret_cast<uintptr_t>(info.si_addr) & ~(page_size() - 1);
  unsigned char residency = 0;
  return syscall(SYS_mincore, page, 1, &residency) != 0 && errno == ENOMEM;
}

// Calls the handler as the kernel would have, and says whether the program can go on.
bool call_earlier(EarlierHandler& earlier, siginfo_t& info, ucontext_t& context) {
  const int signal = info.si_signo;
  const struct sigaction action = earlier.action;
  const bool is_one_shot = (static_cast<unsigned>(action.sa_flags) & SA_RESETHAND) != 0;
  if (is_one_shot) earlier.action.sa_handler = SIG_DFL;
  const uintptr_t pc = program_counter_of(context);

  sigset_t mask = action.sa_mask;
  for (int other = 1; other < NSIG; ++other) {
    if (sigismember(&context.uc_sigmask, other) == 1) sigaddset(&mask, other);
  }
  if ((action.sa_flags & SA_NODEFER) == 0) sigaddset(&mask, signal);
  set_mask(SIG_SETMASK, mask);
  if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(signal, &info, &context);
  } else {
    action.sa_handler(signal);
  }

  if (program_counter_of(context) != pc) return true;
  set_mask(SIG_SETMASK, our_action.sa_mask);
  struct sigaction current {};
  sigaction(signal, nullptr, &current);
  return current.sa_handler != SIG_DFL && !is_still_unmapped(info);
}

// A supervisor passes on its child's fate by restoring the default action and raising the signal.
bool is_meant_to_be_quiet(const EarlierHandler& earlier, const siginfo_t& info) {
  return earlier.was_waived && info.si_signo != SIGABRT && info.si_code <= 0 &&
         info.si_pid == getpid();
}

void handle(siginfo_t& info, ucontext_t& context) {
  EarlierHandler& earlier = earlier_handlers[info.si_signo];
  if (earlier.action.sa_handler == SIG_IGN && info.si_code <= 0) return;
  const bool has_earlier = is_function(earlier.action);
  const bool goes_first = has_earlier && should_go_first(earlier, info, context);
  if (goes_first && call_earlier(earlier, info, context)) return;

  const bool is_news = !is_within_reported_fault(context) && !is_meant_to_be_quiet(earlier, info);
  if (is_news) report_and_stay_elected(info, context);
  if (has_earlier && !goes_first) {
    if (is_news) end_election();
    earlier.has_recovered = true;  // It may do so by a jump. If it does not, the process ends.
    if (call_earlier(earlier, info, context)) {
      reported_context = 0;
      return;
    }
  }
  die_on_return(info, context);
}

// For a program that calls the handler it replaced with nothing but the signal's number.
[[gnu::noinline]] void handle_without_context(int signal) {
  siginfo_t info{};
  info.si_signo = signal;
  info.si_code = SI_ASYNCIO;
  ucontext_t context{};
  getcontext(&context);
  handle(info, context);
}

void on_fault_in_reporter(siginfo_t& info, ucontext_t& context) {
  if (info.si_code == SI_USER) return;  // Sent from outside, to a process that is dying already.
  if (sigjmp_buf* guard = active_guard.exchange(nullptr)) {
    const Outcome outcome = info.si_code == SI_TIMER ? Outcome::kTimedOut : Outcome::kFaulted;
    siglongjmp(*guard, static_cast<int>(outcome));
  }
  die_on_return(info, context);
}

void on_signal(int signal, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  if (!is_readable(address_of(info)) || info->si_signo != signal || context == nullptr) {
    handle_without_context(signal);
  } else if (reporting_thread.load() == this_thread()) {
    on_fault_in_reporter(*info, *static_cast<ucontext_t*>(context));
  } else {
    handle(*info, *static_cast<ucontext_t*>(context));
  }
  errno = saved_errno;
}

}  // namespace

Status catch_faults(void (*report)(const Fault&)) {
  SPOOR_TRY(set_reserves_aside());
  if (std::exchange(report_fault, report) != nullptr) return {};
  abort_record = &__abort_msg;
  if (abort_record == nullptr) {
    abort_record = static_cast<AbortRecord**>(dlsym(RTLD_DEFAULT, "__abort_msg"));
  }
  our_action.sa_sigaction = on_signal;
  our_action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  sigfillset(&our_action.sa_mask);
  for (const int signal : kCrashSignals) {
    if (sigaction(signal, &our_action, &earlier_handlers[signal].action) != 0) {
      return Error::system("cannot install a signal handler", errno);
    }
  }
  return {};
}

const struct sigaction* stand_in_for_default(int signal) {
  const sigset_t crashes = signal_set(kCrashSignals);
  if (report_fault == nullptr || sigismember(&crashes, signal) != 1) return nullptr;
  return earlier_handlers[signal].action.sa_handler == SIG_DFL ? &our_action : nullptr;
}

void note_request_for_default(int signal) { earlier_handlers[signal].was_waived = true; }

Outcome run_guarded(uint32_t milliseconds, FunctionRef<void()> work) {
  const sigset_t crashes = signal_set(kCrashSignals);
  const int alarm = start_alarm(kDeadlineSignal, milliseconds);
  sigjmp_buf guard;
  const int outcome = sigsetjmp(guard, /*savemask=*/1);
  if (outcome == 0) {
    active_guard = &guard;
    set_mask(SIG_UNBLOCK, crashes);
    work();
    set_mask(SIG_BLOCK, crashes);
    active_guard = nullptr;
  }
  cancel_alarm(alarm);
  discard_pending(kCrashSignals);  // The alarm may have rung just now.
  return static_cast<Outcome>(outcome);
}

const char* abort_message() {
  return abort_record != nullptr && *abort_record != nullptr ? (*abort_record)->text : nullptr;
}

}  // namespace spoor::os
