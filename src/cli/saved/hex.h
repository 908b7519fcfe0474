// Hexadecimal numbers and build ids as reports and logs have them.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace spoor::cli {

// All of `text`, with or without "0x".
inline std::optional<uint64_t> parse_hex(std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, 16);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

inline std::optional<std::vector<uint8_t>> parse_hex_bytes(std::string_view text) {
  std::vector<uint8_t> bytes;
  for (; !text.empty(); text.remove_prefix(2)) {
    const std::optional<uint64_t> byte = parse_hex(text.substr(0, 2));
    if (!byte || text.size() < 2) return std::nullopt;
    bytes.push_back(static_cast<uint8_t>(*byte));
  }
  return bytes;
}

}  // namespace spoor::cli
