// Something to set breakpoints in. It prints the sum of what its calls return.
//
//     ./served threads|fork|plugin|signals|timeout
#include <dlfcn.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <string_view>
#include <thread>
#include <vector>

namespace shop {
namespace {

std::atomic<int> total;

struct Till {
  __attribute__((noinline)) static void ring(int amount) {
    total += amount;  // @ring
  }
};

}  // namespace

void ring(const char* /*unused*/) {}

}  // namespace shop

static void ring_often() {
  for (int amount = 1; amount <= 25; ++amount) shop::Till::ring(amount);
}

// Until another thread's wait has timed out, which it must not do early, or with an error.
static void ring_while_waiting() {
  std::atomic<int> outcome = 1;
  std::thread waiter([&] {
    epoll_event event{};
    outcome = epoll_wait(epoll_create1(0), &event, 1, 1000);
  });
  for (int rings = 0; outcome == 1 && rings < 500; ++rings, usleep(20'000)) shop::Till::ring(0);
  shop::total = outcome.load();
  waiter.join();
}

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  if (mode == "threads") {
    std::vector<std::thread> threads(4);
    for (std::thread& thread : threads) thread = std::thread(ring_often);
    for (std::thread& thread : threads) thread.join();
  } else if (mode == "fork") {
    if (fork() != 0) wait(nullptr);
    shop::Till::ring(argc);
  } else if (mode == "plugin") {
    for (int round = 0; round < 2; ++round) {
      void* plugin = dlopen("./late.so", RTLD_NOW);
      shop::total += reinterpret_cast<int (*)(int)>(dlsym(plugin, "late"))(round);
      dlclose(plugin);
    }
  } else if (mode == "timeout") {
    ring_while_waiting();
  } else if (mode == "signals") {
    (void)signal(SIGALRM, [](int) {});
    const itimerval often{{0, 5000}, {0, 5000}};
    setitimer(ITIMER_REAL, &often, nullptr);
    ring_often();
  }
  printf("%d\n", shop::total.load());
}
