// Registers a million methods in tables of the given size. Prints the seconds for registering one,
// and for finding one at random when each search must wait for the one before.
#include <spoor/runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

static double seconds_of(const auto& work) {
  const auto began = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
}

int main(int /*argc*/, char** argv) {
  constexpr size_t kCount = 1'000'000;
  constexpr uintptr_t kBase = 0x4000'0000;
  constexpr size_t kSize = 256;
  const size_t table_size = std::stoul(argv[1]);
  std::vector<spoor_method> methods(kCount);
  for (size_t index = 0; index < kCount; ++index) methods[index] = {kBase + index * kSize, kSize};
  std::shuffle(methods.begin(), methods.end(), std::mt19937(std::random_device()()));

  size_t failures = 0;
  const double registering = seconds_of([&] {
    for (size_t first = 0; first < kCount; first += table_size) {
      const spoor_method_table table{sizeof table, "toy", &methods[first], table_size};
      failures += spoor_register_methods(&table, nullptr) != SPOOR_OK ? 1 : 0;
    }
  });
  const double finding = seconds_of([&] {
    for (size_t index = 0; index < kCount; ++index) {
      const void* found = spoor_find_method(methods[index].address + kSize / 2 + failures);
      failures += found != &methods[index] ? 1 : 0;
    }
  });
  printf("%g %g\n", registering / kCount, finding / kCount);
  return failures == 0 ? 0 : 1;
}
