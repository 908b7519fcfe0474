// A program with a handful of bugs: `shop BUG [DEPTH]`. Most of its functions are of the kinds
// whose names differ with the compiler, and with whether they are inlined.
#include <unistd.h>

#include <cassert>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <thread>

int* volatile nowhere;
void* volatile latest;
volatile int sink;

namespace shop {
namespace {
void store(int value) { *nowhere = value; }
}  // namespace

static void update(int value) { store(value); }

template <class Work>
int retry(Work work) {
  work(1);
  return sink;
}

struct Till {
  void operator<<(int amount) const {
    retry([amount](int times) { update(amount * times); });
  }
};

void walk(int depth) {
  if (depth > 0) walk(depth - 1);
  *nowhere = depth;
}

void check(int amount) { assert(amount < 0); }

void parse() { throw std::runtime_error("no price"); }

void release(int size) {
  latest = malloc(size);
  free(latest);
  free(latest);
}

__attribute__((noinline)) void note(int depth) {
  volatile char pad[300];
  pad[0] = static_cast<char>(depth);
}

void pong(int depth);

__attribute__((noinline)) void ping(int depth) {
  note(depth);
  if (sink == 0) pong(depth + 1);
  sink = 1;
}

__attribute__((noinline)) void pong(int depth) {
  ping(depth + 1);
  sink = 2;
}

void lose(int blocks) {
  for (; blocks > 0; --blocks) latest = strdup("nine byt");
  latest = new char[1000];
  latest = nullptr;
}

void idle() {
  while (sink == 0) pause();
}

void hang() {
  for (int count = 0; count < 3; ++count) std::thread(idle).detach();
  puts("ready");
  fflush(stdout);
  sink = getchar();
}

void give_up(int /*signal*/) { abort(); }

}  // namespace shop

int main(int argc, char** argv) {
  const auto is = [&](const char* bug) { return strcmp(argv[1], bug) == 0; };
  const int depth = argc > 2 ? atoi(argv[2]) : 1;
  if (is("handled")) signal(SIGSEGV, shop::give_up);
  if (is("null") || is("handled")) shop::Till() << depth;
  if (is("walk")) shop::walk(depth);
  if (is("assert")) shop::check(depth);
  if (is("throw")) shop::parse();
  if (is("free")) shop::release(depth);
  if (is("overflow")) (depth % 2 == 0 ? shop::ping : shop::pong)(0);
  if (is("leak")) shop::lose(depth);
  if (is("hang")) shop::hang();
  return 0;
}
