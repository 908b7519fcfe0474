// Prints the least time, in seconds, of a throw that is caught DEPTH calls up, ten calls from main.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <string>

#ifdef TRACED
#include <spoor/spoor.hpp>
#endif

__attribute__((noinline)) static int descend(int depth) {
  if (depth == 0) throw std::runtime_error("planned");
  const volatile int below = depth < 0 ? 0 : descend(depth - 1);
  return below;
}

__attribute__((noinline)) static double measure(int outer, int depth) {
  if (outer > 0) {
    const volatile double seconds = measure(outer - 1, depth);
    return seconds;
  }
  constexpr int kThrows = 100;
  const auto began = std::chrono::steady_clock::now();
  for (int count = 0; count < kThrows; ++count) {
    try {
      descend(depth - 1);
    } catch (const std::runtime_error&) {
#ifdef TRACED
      if (count == 0 && spoor::Trace::of_current_exception().empty()) throw;
#endif
    }
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count() / kThrows;
}

int main(int /*argc*/, char** argv) {
  double best = 1;
  for (int round = 0; round < 300; ++round) best = std::min(best, measure(10, std::stoi(argv[1])));
  printf("%g\n", best);
}
