// The signals that mean a crash, and what the kernel says about one.
#pragma once

#include <csignal>
#include <span>

#include "os/fault.h"

namespace spoor::os {

// An instruction raises these, and raises them again if the handler returns.
constexpr int kFaultSignals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
constexpr int kCrashSignals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};

inline sigset_t signal_set(std::span<const int> signals) {
  sigset_t set{};
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

Fault decode_fault(const siginfo_t& info, const ucontext_t& context);
// Whether returning from the handler would raise the signal again.
bool will_repeat(const siginfo_t& info);
uintptr_t program_counter_of(const ucontext_t& context);

// The crash handler's action for a signal that had no handler before. Null for any other.
const struct sigaction* stand_in_for_default(int signal);
// The program asked for the default action of such a signal, while the stand-in was in place.
void note_request_for_default(int signal);

}  // namespace spoor::os
