// Crashes whose cause or circumstances go beyond those of crashes.cpp. It links no crash reporter.
//
//     ./more_crashes NAME
#undef NDEBUG

#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#define FRAME extern "C" __attribute__((noinline))

namespace {

int* volatile null_int = nullptr;
volatile int sink = 0;
sem_t ready;

void block_all_signals() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
}

struct Tagged {
  virtual ~Tagged() = default;
  int tag = 1;
};

struct Layered : Tagged, virtual std::exception {
  const char* what() const noexcept override { return "from a virtual base"; }
};

struct Treacherous : std::exception {
  const char* what() const noexcept override { return *null_int != 0 ? "a" : "b"; }
};

struct Stuck : std::exception {
  const char* what() const noexcept override {
    for (;;) pause();
  }
};

// The default handler would call what() too, and meet its fate before any reporter.
template <class T>
void throw_quietly() {
  std::set_terminate([] { abort(); });
  throw T();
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

FRAME int pong(int depth);

FRAME int ping(int depth) {
  volatile int kept = depth;
  return depth < 0 ? 0 : pong(depth + 1) + kept;
}

FRAME int pong(int depth) {
  volatile int kept = depth;
  return ping(depth + 1) + kept;
}

FRAME void huge_frame() {
  volatile char locals[64 << 20];
  locals[sizeof locals / 2] = 1;
  sink = locals[sizeof locals / 2];
}

FRAME void smash(size_t size) {
  char name[8];
  char* volatile target = name;
  memset(target, 'A', size);
  sink = target[0];
}

FRAME void deaf_thread() {
  prctl(PR_SET_NAME, "deaf");
  block_all_signals();
  sem_post(&ready);
  for (;;) pause();
}

FRAME void waiting_thread() {
  sem_post(&ready);
  for (;;) pause();
}

namespace {

void start(void (*routine)()) {
  std::thread(routine).detach();
  sem_wait(&ready);
}

void on_fault_reraise(int number) {
  (void)signal(number, SIG_DFL);
  (void)raise(number);
}

void exhaust_mappings() {
  for (int count = 0; count < 2'000'000; ++count) {
    const int protection = count % 2 == 0 ? PROT_READ : PROT_NONE;
    if (mmap(nullptr, 1, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED) return;
  }
}

const std::map<std::string, void (*)()> scenarios = {
    {"null_write", write_null},
    {"write_to_constant", [] { *const_cast<volatile char*>("constant") = 'x'; }},
    {"read_unmapped",
     [] { sink = *reinterpret_cast<volatile int*>(uintptr_t{0x12345670} + sink); }},
    {"jump_to_data", [] { reinterpret_cast<void (*)()> (&ready)(); }},
    {"smashed_stack", [] { smash(40 + sink); }},
    {"huge_frame", huge_frame},
    {"mutual_recursion", [] { sink = ping(0); }},
    {"std_thread_overflow", [] { std::thread(descend, 0).join(); }},
    {"c11_thread_overflow",
     [] {
       thrd_t thread;
       (void)thrd_create(
           &thread, [](void*) { return descend(0); }, nullptr);
       (void)thrd_join(thread, nullptr);
     }},
    {"invalid_free", [] { free(static_cast<char*>(malloc(64)) + 16 + sink); }},
    {"throw_int", [] { throw 42; }},
    {"throw_text", [] { throw "plain text"; }},
    {"throw_layered", [] { throw Layered(); }},
    {"throw_from_library", [] { sink = std::vector<int>(2).at(5 + sink); }},
    {"rethrow", [] { std::rethrow_exception(std::make_exception_ptr(std::logic_error("again"))); }},
    {"what_faults", throw_quietly<Treacherous>},
    {"what_hangs", throw_quietly<Stuck>},
    {"unjoined_thread", [] { const std::thread forgotten(pause); }},
    {"hostile_text",
     [] {
       prctl(PR_SET_NAME, "\x1b[2J\xff\"name");
       std::set_terminate([] { abort(); });
       throw std::runtime_error("\x1b]0;title\a\nCrash: forged \xc3");
     }},
    {"crash_with_signals_blocked",
     [] {
       std::thread([] {
         block_all_signals();
         write_null();
       }).join();
     }},
    {"deaf_bystander",
     [] {
       start(deaf_thread);
       start(waiting_thread);
       write_null();
     }},
    {"main_has_exited",
     [] {
       std::thread([] {
         usleep(100'000);
         write_null();
       }).detach();
       pthread_exit(nullptr);
     }},
    {"cancellation_pending",
     [] {
       pthread_cancel(pthread_self());
       write_null();
     }},
    {"threads_come_and_go",
     [] {
       std::thread([] {
         for (;;) std::thread([] {}).join();
       }).detach();
       usleep(20'000);
       write_null();
     }},
    {"daemon",
     [] {
       for (int number = 1; number < NSIG; ++number) (void)signal(number, SIG_DFL);
       for (int descriptor = 0; descriptor < 1024; ++descriptor) close(descriptor);
       clearenv();
       if (chdir("/") == 0) write_null();
     }},
    {"own_handler_reraises",
     [] {
       (void)signal(SIGSEGV, on_fault_reraise);
       write_null();
     }},
    {"no_mappings_left",
     [] {
       exhaust_mappings();
       write_null();
     }},
    {"no_descriptors_allowed",
     [] {
       const rlimit none{};
       setrlimit(RLIMIT_NOFILE, &none);
       write_null();
     }},
    {"vfork_child_then_parent",
     [] {
       if (vfork() == 0) write_null();  // NOLINT(bugprone-unsafe-functions)
       wait(nullptr);
       start(waiting_thread);
       abort();
     }},
    {"wait_for_signal",
     [] {
       printf("%d\n", getpid());
       (void)fflush(stdout);
       pause();
     }},
};

}  // namespace

int main(int argc, char** argv) {
  sem_init(&ready, 0, 0);
  if (argc == 2) scenarios.at(argv[1])();
  return 1;
}
