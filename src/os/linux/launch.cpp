#include "os/launch.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "os/linux/signals.h"

namespace spoor::os {
namespace {

struct Channel {
  File near;
  File far;
};

Result<Channel> open_channel() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    return Error::system("cannot make a socket", errno);
  }
  return Channel{File(ends[0]), File(ends[1])};
}

// A pipe's other end must see it close when the program closes it.
void close_all_but(int kept, int also_kept = -1) {
  constexpr int kLikelyEnd = 1024;
  for (int each = 0; each < kLikelyEnd; ++each) {
    if (each != kept && each != also_kept && each != STDERR_FILENO) close(each);
  }
}

bool take_if_pending(int signal) {
  const sigset_t only = signal_set({&signal, 1});
  const timespec no_wait{};
  return sigtimedwait(&only, nullptr, &no_wait) == signal;
}

// A signal to the whole group, such as the terminal's ^C, has reached the program already, and
// passing it on would double it. Nothing in a signal tells how it was addressed, so an idle member
// of the group is asked whether it got one too. The kernel serves the youngest member first.
class Witness {
 public:
  Witness() {
    Result<Channel> channel = open_channel();
    if (!channel || (process_ = fork()) < 0) return;
    if (process_ == 0) serve(channel->far.descriptor());
    channel_ = std::move(channel->near);
  }

  ~Witness() {
    if (process_ <= 0) return;
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
  }

  int descriptor() const { return channel_.descriptor(); }

  bool saw(int signal) const {
    auto message = static_cast<char>(signal);
    return send(descriptor(), &message, 1, MSG_NOSIGNAL) == 1 &&
           read(descriptor(), &message, 1) == 1 && message != 0;
  }

 private:
  [[noreturn]] static void serve(int channel) {
    prctl(PR_SET_NAME, "(witness)");  // Whoever signals `spoor` by name does not mean this.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close_all_but(channel);
    for (char message = 0; read(channel, &message, 1) == 1;) {
      message = take_if_pending(message) ? 1 : 0;
      if (send(channel, &message, 1, MSG_NOSIGNAL) != 1) break;
    }
    _exit(0);
  }

  pid_t process_ = -1;
  File channel_;
};

struct SignalSettings {
  sigset_t mask{};
  struct sigaction on_child {};
};

[[noreturn]] void become(const char* const* words, std::span<const char* const> settings,
                         const SignalSettings& original, pid_t parent, int errors) {
  // SIGKILL is the one signal that cannot be passed on.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (char go = 0; getppid() != parent || read(errors, &go, 1) != 1) _exit(1);
  for (const char* setting : settings) putenv(const_cast<char*>(setting));
  sigaction(SIGCHLD, &original.on_child, nullptr);
  sigprocmask(SIG_SETMASK, &original.mask, nullptr);
  execvp(words[0], const_cast<char* const*>(words));
  const int code = errno;
  _exit(write(errors, &code, sizeof code) < 0 ? 2 : 1);
}

// Only a queued signal may name another sender than its real one. A report names the sender.
void pass_on(siginfo_t& info, pid_t program) {
  const sigset_t crashes = signal_set(kCrashSignals);
  if (info.si_code == SI_USER && sigismember(&crashes, info.si_signo) == 1) info.si_code = SI_QUEUE;
  if (info.si_code != SI_QUEUE ||
      syscall(SYS_rt_sigqueueinfo, program, info.si_signo, &info) != 0) {
    kill(program, info.si_signo);
  }
}

Ending ending_of(int status) {
  if (WIFEXITED(status)) return {.status = WEXITSTATUS(status)};
  const int signal = WTERMSIG(status);
  return {.status = 128 + signal,
          .signal = signal,
          .is_crash = std::ranges::count(kCrashSignals, signal) != 0};
}

// Deals with each change in the program, or in what the overseer traces. Gives its end, if it came.
std::optional<Ending> take_news(pid_t program, Overseer* overseer, bool& is_stopped) {
  const pid_t awaited = overseer != nullptr ? -1 : program;
  int status = 0;
  for (pid_t who = 0;
       (who = waitpid(awaited, &status, WNOHANG | WUNTRACED | WCONTINUED | __WALL)) > 0;) {
    const TraceEvent event = decode_event(static_cast<ThreadId>(who), status);
    const bool is_traced = overseer != nullptr && !WIFCONTINUED(status);
    if (is_traced) overseer->take(event);
    if (who != program) continue;
    if (WIFEXITED(status) || WIFSIGNALED(status)) return ending_of(status);
    is_stopped = is_traced ? event.kind == TraceEvent::Kind::kSuspended : WIFSTOPPED(status);
  }
  return std::nullopt;
}

Ending stand_by(pid_t program, const Witness& witness, const sigset_t& all, Overseer* overseer) {
  bool is_stopped = false;
  bool was_asked_to_stop = false;
  for (;;) {
    siginfo_t info{};
    const int signal = sigwaitinfo(&all, &info);
    if (signal < 0) continue;
    if (signal != SIGCHLD || info.si_code <= 0) {
      const bool has_it = witness.saw(signal) && getpgid(program) == getpgrp();
      // A program that tells its parent that it is ready means the one that started us.
      if (!has_it) pass_on(info, info.si_code <= 0 && info.si_pid == program ? getppid() : program);
      if (signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU) was_asked_to_stop = true;
      if (signal == SIGCONT) was_asked_to_stop = is_stopped = false;
    }
    if (const std::optional<Ending> ending = take_news(program, overseer, is_stopped))
      return *ending;
    // The shell waits for its job to stop. If a debugger stopped the program, none would wake us.
    if (is_stopped && std::exchange(was_asked_to_stop, false)) (void)raise(SIGSTOP);
  }
}

}  // namespace

Result<Ending> launch(const char* const* words, std::span<const char* const> settings,
                      Overseer* overseer) {
  SignalSettings original;
  sigset_t all{};
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &original.mask);
  static constexpr struct sigaction kDefault {};
  sigaction(SIGCHLD, &kDefault, &original.on_child);

  const Witness witness;
  const pid_t self = getpid();
  pid_t program = -1;
  {
    Channel errors = SPOOR_TRY(open_channel());
    program = fork();
    if (program < 0) return Error::system("cannot start", errno);
    if (program == 0) become(words, settings, original, self, errors.far.descriptor());
    errors.far = File();
    if (overseer != nullptr) SPOOR_TRY(overseer->begin(static_cast<ThreadId>(program)));
    SPOOR_TRY(write_all(errors.near.descriptor(), "!"));
    if (int code = 0; read(errors.near.descriptor(), &code, sizeof code) == sizeof code) {
      waitpid(program, nullptr, 0);
      return Error::system("cannot run", code);
    }
  }
  close_all_but(witness.descriptor(), overseer != nullptr ? overseer->kept_descriptor() : -1);
  return stand_by(program, witness, all, overseer);
}

int imitate(const Ending& ending) {
  if (ending.signal == 0) return ending.status;
  // The limit does not bind where cores are piped to a collector.
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
  prctl(PR_SET_DUMPABLE, 0);
  (void)signal(ending.signal, SIG_DFL);
  const sigset_t only = signal_set({&ending.signal, 1});
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  (void)raise(ending.signal);
  return ending.status;
}

}  // namespace spoor::os
