#include "os/tracing.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "os/address_space.h"
#include "os/linux/proc_file.h"
#include "os/linux/signals.h"

namespace spoor::os {
namespace {

using Stop = TraceEvent::Kind;

long trace(int request, ThreadId thread, uintptr_t address = 0, uintptr_t data = 0) {
  return syscall(SYS_ptrace, request, static_cast<pid_t>(thread), address, data);
}

// The first number after "NAME:" in /proc/ID/status, or zero.
uint64_t status_field(ThreadId thread, std::string_view label, int base) {
  char buffer[4 * kKiB];
  const std::string_view status = read_proc_file("/proc", thread, "status", buffer);
  const size_t at = status.find(label);
  uint64_t value = 0;
  if (at == std::string_view::npos) return 0;
  std::from_chars(status.data() + at + label.size(), status.data() + status.size(), value, base);
  return value;
}

// The letter that `ps` shows. A thread that is gone counts as dead.
char state_of(ThreadId thread) {
  constexpr std::string_view kLabel = "\nState:\t";
  char buffer[512];
  const std::string_view status = read_proc_file("/proc", thread, "status", buffer);
  const size_t at = status.find(kLabel);
  return at < status.size() && at + kLabel.size() < status.size() ? status[at + kLabel.size()]
                                                                  : 'X';
}

std::string_view proc_path(uint64_t id, std::string_view name, std::span<char, 64> buffer) {
  char* end = buffer.data() + std::string_view("/proc/").copy(buffer.data(), 6);
  end = std::to_chars(end, end + 20, id).ptr;
  end += name.copy(end, 32);
  *end = '\0';
  return {buffer.data(), end};
}

void repeat_interrupted_call([[maybe_unused]] ThreadId thread) {
#ifdef __x86_64__
  constexpr long kRestartUnlessHandled = 514;
  if (!must_repeat_call(thread)) return;
  trace(PTRACE_POKEUSER, thread, offsetof(user_regs_struct, rax),
        static_cast<uintptr_t>(-kRestartUnlessHandled));
#endif
}

uintptr_t signal_to_deliver(const TraceEvent& event) {
  // A traced thread stops even for a signal that it ignores.
  if (event.kind == Stop::kInterrupted || event.kind == Stop::kSignal)
    repeat_interrupted_call(event.thread);
  const bool has_signal = event.kind == Stop::kSignal || event.kind == Stop::kTrap;
  return has_signal ? static_cast<uintptr_t>(event.signal) : 0;
}

}  // namespace

Status attach(ThreadId thread, bool descendants) {
  constexpr uintptr_t kFollow = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                                PTRACE_O_TRACEVFORKDONE | PTRACE_O_TRACEEXEC |
                                PTRACE_O_TRACESYSGOOD;
  if (trace(PTRACE_SEIZE, thread, 0, descendants ? kFollow : 0) == 0) return {};
  return Error::system("cannot trace", errno);
}

std::string_view explain_refusal(ThreadId thread) {
  if (status_field(thread, "\nTracerPid:\t", 10) != 0) {
    return "a debugger or strace is tracing it already; detach that first";
  }
  if (geteuid() != 0 && status_field(thread, "\nUid:\t", 10) != geteuid()) {
    return "it belongs to another user; run this as that user, or with sudo";
  }
  const Result<File> scope = File::open("/proc/sys/kernel/yama/ptrace_scope");
  char level = '0';
  if (scope && read_some(scope->descriptor(), {&level, 1}) && level != '0' && geteuid() != 0) {
    return "Yama forbids it; use sudo, or `sysctl kernel.yama.ptrace_scope=0`";
  }
  return "that takes CAP_SYS_PTRACE here; use sudo, or start the container with "
         "--cap-add=SYS_PTRACE";
}

Status interrupt(ThreadId thread) {
  return trace(PTRACE_INTERRUPT, thread) == 0 ? Status() : Error::system("cannot stop", errno);
}

std::optional<TraceEvent> await(ThreadId thread, uint32_t milliseconds) {
  constexpr uint32_t kEagerTries = 50;
  constexpr uint32_t kNapsPerMillisecond = 10;
  const auto id = static_cast<pid_t>(thread);
  for (uint32_t tries = 0; tries < kEagerTries + milliseconds * kNapsPerMillisecond; ++tries) {
    siginfo_t info{};
    const int flags = WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL;
    if (waitid(P_PID, static_cast<id_t>(id), &info, flags) != 0) return TraceEvent{thread};
    if (info.si_pid != 0 && info.si_code != CLD_TRAPPED) return TraceEvent{thread};
    if (int status = 0; info.si_pid != 0 && waitpid(id, &status, __WALL) == id) {
      return decode_event(thread, status);
    }
    tries < kEagerTries ? sched_yield() : usleep(1000 / kNapsPerMillisecond);
  }
  return std::nullopt;
}

TraceEvent decode_event(ThreadId thread, int status) {
  if (!WIFSTOPPED(status)) return {thread};
  const int signal = WSTOPSIG(status);
  if (signal == (SIGTRAP | 0x80)) return {thread, Stop::kSystemCall};
  const auto with_other = [thread](Stop kind) {
    unsigned long other = 0;
    trace(PTRACE_GETEVENTMSG, thread, 0, address_of(&other));
    return TraceEvent{thread, kind, 0, other};
  };
  switch (status >> 16) {
    case PTRACE_EVENT_STOP:
      return {thread, signal == SIGTRAP ? Stop::kInterrupted : Stop::kSuspended};
    case PTRACE_EVENT_CLONE: return with_other(Stop::kNewThread);
    case PTRACE_EVENT_FORK: return with_other(Stop::kForked);
    case PTRACE_EVENT_VFORK: return with_other(Stop::kVforked);
    case PTRACE_EVENT_VFORK_DONE: return with_other(Stop::kVforkDone);
    case PTRACE_EVENT_EXEC: return with_other(Stop::kExecuted);
    default: break;
  }
  siginfo_t info{};
  const bool is_trap = signal == SIGTRAP &&
                       trace(PTRACE_GETSIGINFO, thread, 0, address_of(&info)) == 0 &&
                       info.si_code > 0;
  return {thread, is_trap ? Stop::kTrap : Stop::kSignal, signal};
}

// A few calls fail with EINTR at any stop, though no signal came. The kernel is told to repeat
// them.
bool must_repeat_call([[maybe_unused]] ThreadId thread) {
#ifdef __x86_64__
  constexpr unsigned long long kEpollPwait2 = 441;
  constexpr unsigned long long kCalls[] = {SYS_epoll_wait,      SYS_epoll_pwait, kEpollPwait2,
                                           SYS_rt_sigtimedwait, SYS_semop,       SYS_semtimedop,
                                           SYS_io_getevents,    SYS_accept,      SYS_accept4,
                                           SYS_recvfrom,        SYS_recvmsg,     SYS_sendto,
                                           SYS_sendmsg,         SYS_read,        SYS_write};
  user_regs_struct registers{};
  return trace(PTRACE_GETREGS, thread, 0, address_of(&registers)) == 0 &&
         static_cast<long>(registers.rax) == -EINTR &&
         std::ranges::count(kCalls, registers.orig_rax) != 0;
#else
  return false;
#endif
}

void resume_until_system_call(const TraceEvent& event) {
  trace(PTRACE_SYSCALL, event.thread, 0, signal_to_deliver(event));
}

void resume(const TraceEvent& event) {
  const int request = event.kind == Stop::kSuspended ? PTRACE_LISTEN : PTRACE_CONT;
  trace(request, event.thread, 0, signal_to_deliver(event));
}

void detach(const TraceEvent& event) {
  trace(PTRACE_DETACH, event.thread, 0, signal_to_deliver(event));
}

void step_one_instruction(ThreadId thread) { trace(PTRACE_SINGLESTEP, thread); }

Bytes read_registers(ThreadId thread, uint32_t note_type, std::span<uint8_t> buffer) {
  iovec place{buffer.data(), buffer.size()};
  if (trace(PTRACE_GETREGSET, thread, note_type, address_of(&place)) != 0) return {};
  return buffer.first(place.iov_len);
}

Bytes read_signal_info(ThreadId thread, std::span<uint8_t, 128> buffer) {
  return trace(PTRACE_GETSIGINFO, thread, 0, address_of(buffer.data())) == 0 ? buffer : Bytes();
}

TrapInstruction trap_instruction() {
#if defined(__x86_64__)
  static constexpr uint8_t kInt3[] = {0xcc};
  return {kInt3, sizeof kInt3};
#elif defined(__aarch64__)
  static constexpr uint8_t kBrk[] = {0x00, 0x00, 0x20, 0xd4};
  return {kBrk, 0};
#else
  return {};
#endif
}

void return_to_trap([[maybe_unused]] ThreadId thread, [[maybe_unused]] uint64_t address) {
#ifdef __x86_64__
  trace(PTRACE_POKEUSER, thread, offsetof(user_regs_struct, rip), address);
#endif
}

Status for_each_thread(uint64_t process, FunctionRef<Status(ThreadId)> visit) {
  char buffer[64];
  return list_directory(proc_path(process, "/task", buffer), [&](std::string_view name, FileType) {
    ThreadId thread = 0;
    std::from_chars(name.data(), name.data() + name.size(), thread);
    return visit(thread);
  });
}

uint64_t process_of(ThreadId thread) { return status_field(thread, "\nTgid:\t", 10); }

bool has_ended(ThreadId thread) {
  const char state = state_of(thread);
  return state == 'Z' || state == 'X';
}

bool is_busy_in_kernel(ThreadId thread) { return state_of(thread) == 'D'; }

bool is_fatal(ThreadId thread, int signal) {
  if (std::ranges::count(kCrashSignals, signal) == 0) return false;
  const uint64_t handled =
      status_field(thread, "\nSigCgt:\t", 16) | status_field(thread, "\nSigIgn:\t", 16);
  return (handled >> (signal - 1) & 1) == 0;
}

Result<ProcessMemory> ProcessMemory::open(ThreadId thread, bool to_write) {
  char buffer[64];
  const int descriptor =
      ::open(proc_path(thread, "/mem", buffer).data(), (to_write ? O_RDWR : O_RDONLY) | O_CLOEXEC);
  if (descriptor < 0) return Error::system("cannot read its memory", errno);
  return ProcessMemory(File(descriptor));
}

size_t ProcessMemory::read(uint64_t address, std::span<uint8_t> output) const {
  const ssize_t count =
      pread(file_.descriptor(), output.data(), output.size(), static_cast<off_t>(address));
  return count > 0 ? static_cast<size_t>(count) : 0;
}

bool ProcessMemory::write(uint64_t address, Bytes bytes) const {
  return pwrite(file_.descriptor(), bytes.data(), bytes.size(), static_cast<off_t>(address)) ==
         std::ssize(bytes);
}

}  // namespace spoor::os
