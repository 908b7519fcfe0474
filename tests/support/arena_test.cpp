#include "support/arena.h"

#include <numeric>

#include "expect.h"
#include "support/hash_map.h"
#include "support/vector.h"

namespace spoor {
namespace {

TEST(Arena, AlignsAndSeparatesAllocations) {
  Arena arena;
  auto* first = static_cast<char*>(arena.allocate(3, 1));
  auto* second = static_cast<char*>(arena.allocate(8, 256));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(second) % 256, 0U);
  EXPECT_GE(second, first + 3);
}

TEST(Arena, RefusesSizesThatWouldOverflow) {
  Arena arena;
  EXPECT_EQ(arena.allocate(SIZE_MAX - 4, 8), nullptr);
  EXPECT_EQ(error_of(arena.array<uint64_t>(UINT64_MAX / 4)), "out of memory");
}

TEST(Arena, DestroysObjectsLatestFirst) {
  struct Noted {
    Noted(std::string& log, char mark) : log(log), mark(mark) {}
    ~Noted() { log += mark; }
    std::string& log;
    char mark;
  };
  std::string log;
  {
    Arena arena;
    must(arena.make<Noted>(log, 'a'));
    arena.reset();
    must(arena.make<Noted>(log, 'b'));
    must(arena.make<Noted>(log, 'c'));
  }
  EXPECT_EQ(log, "acb");
}

TEST(Vector, KeepsItsItemsAsItGrowsBesideAnother) {
  Arena arena;
  Vector<uint64_t> numbers(arena);
  Vector<char> other(arena);
  for (uint64_t i = 1; i <= 100'000; ++i) {
    must(numbers.push(i));
    must(other.push('x'));
  }
  EXPECT_EQ(std::accumulate(numbers.begin(), numbers.end(), uint64_t{0}), 5'000'050'000U);
}

TEST(HashMap, KeepsTheFirstValueOfEachKey) {
  Arena arena;
  HashMap<uint64_t, uint64_t> map(arena);
  for (uint64_t key = 0; key < 5000; ++key) EXPECT_TRUE(must(map.insert(key << 20, key)).is_new);
  EXPECT_FALSE(must(map.insert(7 << 20, 0)).is_new);
  for (uint64_t key = 0; key < 5000; ++key) EXPECT_EQ(*map.find(key << 20), key);
  EXPECT_EQ(map.find(1), nullptr);
}

}  // namespace
}  // namespace spoor
