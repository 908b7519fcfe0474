// Borrowed bytes, and loads from them that mind neither alignment nor the host's byte order.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>

namespace spoor {

using Bytes = std::span<const uint8_t>;
using Endian = std::endian;

constexpr size_t kKiB = 1024;
constexpr size_t kMiB = 1024 * kKiB;

template <class T>
constexpr T byte_swapped(T value) {
  if constexpr (sizeof(T) == 2) return static_cast<T>(__builtin_bswap16(value));
  if constexpr (sizeof(T) == 4) return static_cast<T>(__builtin_bswap32(value));
  if constexpr (sizeof(T) == 8) return static_cast<T>(__builtin_bswap64(value));
  return value;
}

template <class T>
T load(const uint8_t* from, Endian order) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return order == Endian::native ? value : byte_swapped(value);
}

template <class T>
void store(uint8_t* to, T value, Endian order) {
  if (order != Endian::native) value = byte_swapped(value);
  std::memcpy(to, &value, sizeof value);
}

// Whether `size` bytes at `offset` lie within `total`, without overflowing on the way.
constexpr bool fits(uint64_t offset, uint64_t size, uint64_t total) {
  return offset <= total && size <= total - offset;
}

// `alignment` is a power of two.
template <class T>
constexpr T align_up(T value, std::type_identity_t<T> alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

inline std::optional<Bytes> slice(Bytes bytes, uint64_t offset, uint64_t size) {
  if (!fits(offset, size, bytes.size())) return std::nullopt;
  return bytes.subspan(static_cast<size_t>(offset), static_cast<size_t>(size));
}

inline bool same_bytes(Bytes a, Bytes b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end());
}

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline Bytes as_bytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

// The zero-terminated string at `offset`. Nothing if it lies outside `table` or never ends.
inline std::optional<std::string_view> string_at(Bytes table, uint64_t offset) {
  if (offset >= table.size()) return std::nullopt;
  const std::string_view rest = as_text(table.subspan(static_cast<size_t>(offset)));
  const size_t length = rest.find('\0');
  if (length == std::string_view::npos) return std::nullopt;
  return rest.substr(0, length);
}

}  // namespace spoor
