// Crashes in a program that installs the handler itself, often after one of its own.
//
//     ./embedded NAME
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <semaphore.h>
#include <spoor/spoor.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#define FRAME extern "C" __attribute__((noinline))

namespace {

int* volatile null_int = nullptr;
char* volatile guarded_page = nullptr;
sigjmp_buf recovery;
sem_t ready;

void say(std::string_view text) { (void)!write(STDOUT_FILENO, text.data(), text.size()); }

void install(spoor_crash_options options = {}) {
  options.size = sizeof options;
  if (spoor_install_crash_handler(&options) != SPOOR_OK) _exit(2);
}

void install_after(void (*handler)(int, siginfo_t*, void*), int flags = 0) {
  struct sigaction action {};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | flags;
  sigaction(SIGSEGV, &action, nullptr);
  install();
}

// As a strict sandbox would: these calls kill the process.
void forbid_tracing_and_forking() {
  std::vector<sock_filter> code = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const unsigned call :
       {SYS_ptrace, SYS_process_vm_readv, SYS_clone, SYS_clone3, SYS_execve}) {
    code.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1));
    code.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS));
  }
  code.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  const sock_fprog program{static_cast<unsigned short>(code.size()), code.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
    _exit(2);
  }
}

}  // namespace

FRAME void write_null() {
  *null_int = 1;  // @write_null
}

FRAME int descend(int depth) {
  volatile char locals[512];
  locals[0] = 1;
  return depth < 0 ? 0 : descend(depth + 1) + locals[0];
}

FRAME void waiting_thread() {
  sem_post(&ready);
  for (;;) pause();
}

namespace {

void logger_exits(int /*number*/, siginfo_t* /*info*/, void* /*context*/) {
  say("earlier\n");
  _exit(42);
}

void logger_reraises(int number, siginfo_t* /*info*/, void* /*context*/) {
  say("earlier\n");
  (void)signal(number, SIG_DFL);
  (void)raise(number);
}

void logger_aborts(int /*number*/, siginfo_t* /*info*/, void* /*context*/) {
  say("earlier\n");
  abort();
}

void logger_returns(int /*number*/, siginfo_t* /*info*/, void* /*context*/) { say("earlier\n"); }

void collector(int /*number*/, siginfo_t* info, void* /*context*/) {
  if (info->si_addr == guarded_page) mprotect(guarded_page, 1, PROT_READ | PROT_WRITE);
}

void null_checker(int /*number*/, siginfo_t* /*info*/, void* /*context*/) {
  siglongjmp(recovery, 1);
}

template <void (*kHandler)(int, siginfo_t*, void*), int kFlags = 0>
void crash_after() {
  install_after(kHandler, kFlags);
  write_null();
}

void use_write_barrier() {
  install_after(collector);
  guarded_page =
      static_cast<char*>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  for (int round = 0; round < 100; ++round) {
    *static_cast<volatile char*>(guarded_page) = 1;
    mprotect(guarded_page, 1, PROT_NONE);
  }
  say("survived\n");
}

void overflow_an_older_thread() {
  std::thread older([] {
    sem_wait(&ready);
    if (spoor_protect_thread() == SPOOR_OK) descend(0);
  });
  install();
  sem_post(&ready);
  older.join();
}

const std::map<std::string, void (*)()> scenarios = {
    {"null_write", [] { install(), write_null(); }},
    {"uncaught", [] { install(), throw std::runtime_error("no quorum"); }},
    {"double_free",
     [] {
       install();
       void* volatile block = malloc(8);
       free(block);
       free(block);
     }},
    {"thread_overflow", [] { install(), std::thread(descend, 0).join(); }},
    {"older_thread_overflow", overflow_an_older_thread},
    {"options",
     [] {
       install({0, "chosen.json", SPOOR_FORMAT_JSON, 0}), write_null();
     }},
    {"deadline",
     [] {
       install({0, nullptr, SPOOR_FORMAT_DEFAULT, 1}), write_null();
     }},
    {"sandbox",
     [] {
       install();
       std::thread(waiting_thread).detach();
       sem_wait(&ready);
       forbid_tracing_and_forking();
       write_null();
     }},
    {"earlier_exits", crash_after<logger_exits>},
    {"earlier_reraises", crash_after<logger_reraises>},
    {"earlier_reraises_and_restarts", crash_after<logger_reraises, SA_RESTART>},
    {"earlier_aborts", crash_after<logger_aborts>},
    {"earlier_returns", crash_after<logger_returns>},
    {"earlier_is_one_shot", crash_after<logger_returns, static_cast<int>(SA_RESETHAND)>},
    {"write_barrier", use_write_barrier},
    {"write_barrier_then_crash", [] { use_write_barrier(), write_null(); }},
    {"null_checks",
     [] {
       install_after(null_checker, SA_RESTART);
       for (volatile int round = 0; round < 100; round = round + 1) {
         if (sigsetjmp(recovery, 1) == 0) write_null();
       }
       say("survived\n");
     }},
};

}  // namespace

int main(int argc, char** argv) {
  sem_init(&ready, 0, 0);
  if (argc == 2) scenarios.at(argv[1])();
  return 0;
}
