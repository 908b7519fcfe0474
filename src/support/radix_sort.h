// A stable sort by a 64-bit key, in a few linear passes. The addresses in one binary differ only in
// their low twenty or thirty bits, so it is several times faster on them than std::sort.
#pragma once

#include <algorithm>
#include <bit>
#include <span>

#include "support/arena.h"

namespace spoor {

template <class T, class Key>
Status radix_sort(std::span<T> items, Arena& scratch, Key key) {
  constexpr int kMaxDigitBits = 12;
  bool is_sorted = true;
  uint64_t varying = 0;
  for (size_t i = 1; i < items.size(); ++i) {
    varying |= key(items[i]) ^ key(items[0]);
    is_sorted = is_sorted && key(items[i - 1]) <= key(items[i]);
  }
  if (is_sorted) return {};

  // Few items would spend their time on a wide digit's empty counters.
  const auto key_bits = static_cast<int>(std::bit_width(varying));
  const int widest = std::clamp(static_cast<int>(std::bit_width(items.size())), 4, kMaxDigitBits);
  const int passes = (key_bits + widest - 1) / widest;
  const int digit_bits = (key_bits + passes - 1) / passes;

  const std::span<size_t> places =
      SPOOR_TRY(scratch.uninitialized<size_t>(size_t{1} << digit_bits));
  std::span<T> from = items;
  std::span<T> to = SPOOR_TRY(scratch.uninitialized<T>(items.size()));
  for (int shift = 0; shift < key_bits; shift += digit_bits) {
    const auto digit = [&](const T& item) {
      return static_cast<size_t>(key(item) >> shift) & (places.size() - 1);
    };
    std::fill(places.begin(), places.end(), 0);
    for (const T& item : from) ++places[digit(item)];
    size_t total = 0;
    for (size_t& place : places) place = std::exchange(total, total + place);
    for (const T& item : from) to[places[digit(item)]++] = item;
    std::swap(from, to);
  }
  if (from.data() != items.data()) std::copy(from.begin(), from.end(), items.begin());
  return {};
}

// Sorts `values` and drops the repeats. Returns the part of it that is left.
inline Result<std::span<uint64_t>> sort_distinct(std::span<uint64_t> values, Arena& scratch) {
  SPOOR_TRY(radix_sort(values, scratch, [](uint64_t value) { return value; }));
  return std::span(values.begin(), std::unique(values.begin(), values.end()));
}

}  // namespace spoor
