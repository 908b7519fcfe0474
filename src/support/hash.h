// Fast 64-bit hashes for tables and cache keys. They do not resist an adversary.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/bytes.h"

namespace spoor {

// Folds one more value into a hash.
constexpr uint64_t mix(uint64_t hash, uint64_t value) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  hash = (hash ^ value) * kGoldenRatio;
  return hash ^ (hash >> 29);
}

constexpr uint64_t hash_of(uint64_t value) { return mix(mix(1, value), 0); }

template <class T>
uint64_t hash_of(T* pointer) {
  return hash_of(uint64_t{reinterpret_cast<uintptr_t>(pointer)});
}

inline uint64_t hash_of(std::string_view text) {
  Bytes rest = as_bytes(text);
  uint64_t hash = hash_of(uint64_t{rest.size()});
  for (; rest.size() >= sizeof hash; rest = rest.subspan(sizeof hash)) {
    hash = mix(hash, load<uint64_t>(rest.data(), Endian::little));
  }
  uint64_t tail = 0;
  for (const uint8_t byte : rest) tail = tail << 8 | byte;
  return mix(mix(hash, tail), 0);
}

}  // namespace spoor
