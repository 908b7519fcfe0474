// Finds what covers an address, among ranges that may nest, overlap or coincide.
//
// The narrowest wins: the one that starts last, then the one that ends first. Of identical ranges,
// "twins", the one that was given first.
#pragma once

#include <algorithm>

#include "base/address.h"
#include "support/radix_sort.h"

namespace spoor {

// T has a member `AddressRange range`.
template <class T>
class RangeMap {
 public:
  // Reorders `items`, and copies them to `arena`.
  static Result<RangeMap> build(std::span<T> items, Arena& arena, Arena& scratch) {
    const auto begin_of = [](const T& item) { return item.range.begin; };
    SPOOR_TRY(radix_sort(items, scratch, begin_of));
    for (auto first = items.begin(), last = first; first != items.end(); first = last) {
      last = std::find_if(first, items.end(),
                          [&](const T& item) { return begin_of(item) != begin_of(*first); });
      SPOOR_TRY(radix_sort(std::span(first, last), scratch,
                           [](const T& item) { return item.range.end; }));
    }

    RangeMap map;
    map.items_ = SPOOR_TRY(arena.copy(items));
    const std::span<Key> keys = SPOOR_TRY(arena.uninitialized<Key>(items.size()));
    for (size_t i = 0; i < items.size(); ++i) {
      size_t outer = i - 1;
      while (outer != kNone && items[outer].range.end <= items[i].range.end) {
        outer = keys[outer].outer;
      }
      keys[i] = {items[i].range.begin, outer};
    }
    map.keys_ = keys;
    return map;
  }

  // By start, then by end.
  std::span<T> items() const { return items_; }

  // Null if nothing covers it.
  T* find(uint64_t address) const {
    size_t last = count_up_to(address) - 1;
    while (last != kNone && items_[last].range.end <= address) last = keys_[last].outer;
    if (last == kNone) return nullptr;
    const uint64_t begin = keys_[last].begin;
    if (last == 0 || keys_[last - 1].begin != begin) return &items_[last];
    return std::partition_point(items_.data(), &items_[last], [&](const T& item) {
      return item.range.begin < begin || item.range.end <= address;
    });
  }

  // What find() gave, and the items after it that have the same range.
  std::span<T> twins_of(T& first) const {
    T* const end = items_.data() + items_.size();
    return {&first,
            std::find_if(&first, end, [&](const T& item) { return item.range != first.range; })};
  }

  // The first start after `address`, or UINT64_MAX.
  uint64_t next_start(uint64_t address) const {
    const size_t next = count_up_to(address);
    return next < keys_.size() ? keys_[next].begin : UINT64_MAX;
  }

  // Answers a run of addresses in order, and searches only when the answer may have changed.
  class Sweep {
   public:
    explicit Sweep(const RangeMap& map) : map_(map) {}

    T* find(uint64_t address) {
      if (!holds_for_.contains(address)) {
        found_ = map_.find(address);
        holds_for_ = {address, std::min(map_.next_start(address),
                                        found_ != nullptr ? found_->range.end : UINT64_MAX)};
      }
      return found_;
    }

   private:
    const RangeMap& map_;
    AddressRange holds_for_;
    T* found_ = nullptr;
  };

 private:
  static constexpr size_t kNone = SIZE_MAX;  // What comes before index 0.

  struct Key {
    uint64_t begin;
    size_t outer;  // The nearest item before this one that ends later.
  };

  // How many items start at or before `address`.
  size_t count_up_to(uint64_t address) const {
    const auto starts_by = [&](const Key& key) { return key.begin <= address; };
    return static_cast<size_t>(std::partition_point(keys_.begin(), keys_.end(), starts_by) -
                               keys_.begin());
  }

  std::span<T> items_;
  std::span<const Key> keys_;
};

}  // namespace spoor
