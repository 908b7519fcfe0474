// Times capture at the end of 32 calls drawn from 2,048 functions with no frame pointers.
#include <benchmark/benchmark.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <spoor/spoor.h>

#include <algorithm>
#include <array>
#include <random>
#include <string>
#include <vector>

namespace {

constexpr size_t kDepth = 32;
constexpr size_t kFunctions = 2048;
constexpr size_t kPaths = 4096;
constexpr int kCapacity = 128;

using Capture = int (*)(void**, int);
using Path = std::array<uint16_t, kDepth + 1>;
using Step = long (*)(const uint16_t*, Capture);
extern const std::array<Step, kFunctions + 1> kSteps;

int nothing(void** /*addresses*/, int /*capacity*/) { return 0; }
int ours(void** addresses, int capacity) {
  return static_cast<int>(
      spoor_capture(reinterpret_cast<uintptr_t*>(addresses), static_cast<size_t>(capacity), 0));
}

// The innermost frames differ, being each one's own.
int compare_with_glibc(void** addresses, int capacity) {
  void* expected[kCapacity];
  const int count = backtrace(expected, capacity);
  const int found = ours(addresses, capacity);
  if (found < count || !std::equal(expected + 1, expected + count, addresses + found - (count - 1)))
    abort();
  return found;
}

// Keeps the capture from overlapping the calls around it.
void wait_for_earlier_instructions() {
#if defined(__x86_64__)
  asm volatile("lfence" ::: "memory");
#elif defined(__aarch64__)
  asm volatile("isb" ::: "memory");
#endif
}

[[gnu::noinline]] long leaf(const uint16_t* /*path*/, Capture capture) {
  void* addresses[kCapacity];
  wait_for_earlier_instructions();
  const long count = capture(addresses, kCapacity);
  wait_for_earlier_instructions();
  return count;
}

template <size_t N>
[[gnu::noinline]] long step(const uint16_t* path, Capture capture) {
  volatile long locals[1 + N * 7 % 23];
  locals[0] = N;
  const long below = kSteps[*path](path + 1, capture);
  return below + locals[0];
}

template <size_t... N>
constexpr std::array<Step, kFunctions + 1> make_steps(std::index_sequence<N...> /*numbers*/) {
  return {step<N>..., leaf};
}
const std::array<Step, kFunctions + 1> kSteps = make_steps(std::make_index_sequence<kFunctions>());

// Each differs from the one before in at most its last `changes` calls.
std::vector<Path> make_paths(size_t changes) {
  std::mt19937 random(7);  // NOLINT(cert-msc*)
  std::vector<Path> paths;
  Path path{};
  path[kDepth] = kFunctions;
  for (size_t fresh = kDepth; paths.size() < kPaths;) {
    for (size_t depth = kDepth - fresh; depth < kDepth; ++depth)
      path[depth] = random() % kFunctions;
    paths.push_back(path);
    fresh = changes % kDepth == 0 ? changes : 1 + random() % changes;
  }
  return paths;
}

void walk(benchmark::State& state, size_t changes, Capture capture) {
  const std::vector<Path> paths = make_paths(changes);
  for (const Path& path : paths)
    kSteps[path[0]](&path[1], capture == ours ? compare_with_glibc : capture);
  while (state.KeepRunningBatch(kPaths)) {
    for (const Path& path : paths) kSteps[path[0]](&path[1], capture);
  }
}

}  // namespace

int main(int count, char** words) {
  // Loaded privately: linking libunwind would replace glibc's backtrace().
  const auto libunwind =
      reinterpret_cast<Capture>(dlsym(dlopen("libunwind.so.8", RTLD_NOW), "unw_backtrace"));
  if (libunwind == nullptr) return 1;
  const std::pair<std::string, size_t> kinds[] = {{"same", 0}, {"local", 8}, {"random", kDepth}};
  const std::pair<std::string, Capture> tools[] = {
      {"nothing", nothing}, {"spoor", ours}, {"libunwind", libunwind}, {"glibc", backtrace}};
  for (const auto& [kind, changes] : kinds) {
    for (const auto& [tool, capture] : tools) {
      // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks)
      auto* registered =
          benchmark::RegisterBenchmark((kind + "/").append(tool).c_str(), walk, changes, capture);
      registered->ThreadRange(1, kind == "local" ? benchmark::CPUInfo::Get().num_cpus : 1);
    }
  }
  benchmark::Initialize(&count, words);
  benchmark::RunSpecifiedBenchmarks();
}
