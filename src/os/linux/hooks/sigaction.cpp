// Makes the preloaded crash handler pass for the default action.
//
// Runtimes look at what was installed before them. The JVM hands a real crash to an earlier handler
// instead of writing its own log, and Rust's leaves stack overflows to one. So the program is told
// that there is none, and when it asks for the default action back, it gets the crash handler.
#include <csignal>

#include "os/linux/hooks/next.h"
#include "os/linux/signals.h"

namespace {

using Action = struct sigaction;
using SetMask = int(int, const sigset_t*, sigset_t*);

constinit spoor::os::Next<int(int, const Action*, Action*)> next_sigaction("sigaction");
constinit spoor::os::Next<sighandler_t(int, sighandler_t)> next_signal("signal");
constinit spoor::os::Next<SetMask> next_sigprocmask("sigprocmask");
constinit spoor::os::Next<SetMask> next_pthread_sigmask("pthread_sigmask");

// These may be called from a signal handler, where dlsym may not.
[[gnu::constructor(101)]] void find_originals() {
  next_sigaction.get();
  next_signal.get();
  next_sigprocmask.get();
  next_pthread_sigmask.get();
}

// Workers often block every signal, and the kernel kills a thread that blocks its own fault
// without calling any handler.
int set_mask(SetMask* original, int how, const sigset_t* signals, sigset_t* before) {
  if (signals == nullptr || how == SIG_UNBLOCK) return original(how, signals, before);
  sigset_t allowed = *signals;
  for (const int fault : spoor::os::kFaultSignals) sigdelset(&allowed, fault);
  return original(how, &allowed, before);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

SPOOR_HOOK int sigaction(int number, const Action* action, Action* before) noexcept {
  const Action* stand_in = spoor::os::stand_in_for_default(number);
  if (stand_in == nullptr) return next_sigaction.get()(number, action, before);

  const bool wants_default = action != nullptr && action->sa_handler == SIG_DFL;
  Action actual{};
  if (next_sigaction.get()(number, wants_default ? stand_in : action, &actual) != 0) return -1;
  const bool stood_in = actual.sa_handler == stand_in->sa_handler;
  if (stood_in && wants_default) spoor::os::note_request_for_default(number);
  if (before != nullptr) *before = stood_in ? Action{} : actual;
  return 0;
}

SPOOR_HOOK sighandler_t signal(int number, sighandler_t handler) noexcept {
  const Action* stand_in = spoor::os::stand_in_for_default(number);
  if (stand_in != nullptr && handler == SIG_DFL) {
    Action action{};
    return sigaction(number, &action, &action) == 0 ? action.sa_handler : SIG_ERR;
  }
  const sighandler_t before = next_signal.get()(number, handler);
  return stand_in != nullptr && before == stand_in->sa_handler ? SIG_DFL : before;
}

SPOOR_HOOK int sigprocmask(int how, const sigset_t* signals, sigset_t* before) noexcept {
  return set_mask(next_sigprocmask.get(), how, signals, before);
}

SPOOR_HOOK int pthread_sigmask(int how, const sigset_t* signals, sigset_t* before) noexcept {
  return set_mask(next_pthread_sigmask.get(), how, signals, before);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
