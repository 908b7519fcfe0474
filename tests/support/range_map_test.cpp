#include "support/range_map.h"

#include <random>
#include <tuple>

#include "expect.h"

namespace spoor {
namespace {

struct Item {
  AddressRange range;
  size_t order;
};

TEST(RadixSort, EqualsAStableSort) {
  std::mt19937_64 random(1);
  for (const size_t count : {0U, 1U, 2U, 37U, 5000U}) {
    for (const uint64_t mask : {uint64_t{3}, uint64_t{0xfffff0}, UINT64_MAX}) {
      std::vector<std::pair<uint64_t, size_t>> items(count);
      for (size_t i = 0; i < count; ++i) items[i] = {random() & mask, i};
      auto expected = items;
      std::sort(expected.begin(), expected.end());
      Arena scratch;
      must(radix_sort(std::span(items), scratch, [](const auto& item) { return item.first; }));
      EXPECT_EQ(items, expected);
    }
  }
}

// One symbol with a damaged size does this. A search that passed each item would take minutes.
TEST(RangeMap, FindsOneRangeAroundAllOthersQuickly) {
  constexpr uint64_t kCount = 500'000;
  std::vector<Item> items{{{0, UINT64_MAX}, 0}};
  for (size_t i = 1; i < kCount; ++i) items.push_back({{2 * i, 2 * i + 1}, i});
  Arena arena;
  const auto map = must(RangeMap<Item>::build(items, arena, arena));
  for (uint64_t i = 1; i < kCount; ++i) ASSERT_EQ(map.find(2 * i + 1)->order, 0U);
}

TEST(RangeMap, FindsTheNarrowestOfOverlappingRanges) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 200; ++round) {
    std::vector<Item> items(static_cast<size_t>(random() % 20));
    for (size_t i = 0; i < items.size(); ++i) {
      const uint64_t begin = random() % 40;
      items[i] = {{begin, begin + 1 + random() % 12}, i};
    }
    Arena arena;
    const auto map = must(RangeMap<Item>::build(must(arena.copy(std::span(items))), arena, arena));
    RangeMap<Item>::Sweep sweep(map);
    for (uint64_t address = 0; address < 60; ++address) {
      const Item* best = nullptr;
      const auto rank = [](const Item& item) {
        return std::tuple(~item.range.begin, item.range.end);
      };
      for (const Item& item : items) {
        if (item.range.contains(address) && (best == nullptr || rank(item) < rank(*best)))
          best = &item;
      }
      const Item* found = map.find(address);
      EXPECT_EQ(found != nullptr ? found->order : SIZE_MAX,
                best != nullptr ? best->order : SIZE_MAX);
      EXPECT_EQ(sweep.find(address), found);
    }
  }
}

}  // namespace
}  // namespace spoor
