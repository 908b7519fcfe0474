#include "target/memory_reads.h"

#include "support/text_writer.h"

namespace spoor {

Result<Bytes> read_bytes(Memory& memory, Arena& arena, uint64_t address, uint64_t size) {
  constexpr Error kUnreadable = Error::of("a pointer leads to unreadable memory");
  if (size > 4 * kKiB &&
      (!memory.read_unsigned(address, 1) || !memory.read_unsigned(address + size - 1, 1))) {
    return kUnreadable;
  }
  const std::span<uint8_t> bytes = SPOOR_TRY(arena.uninitialized<uint8_t>(size));
  if (!bytes.empty() && !memory.read(address, bytes)) return kUnreadable;
  return bytes;
}

// No aligned piece crosses into a page that the string does not reach.
Result<std::string_view> read_string(Memory& memory, Arena& arena, uint64_t address,
                                     size_t longest) {
  StringWriter text(arena);
  for (uint8_t bytes[256]; text.size() <= longest;) {
    const uint64_t next = address + text.size();
    const std::span<uint8_t> piece(bytes, sizeof bytes - next % sizeof bytes);
    if (!memory.read(next, piece)) return Error::of("a string cannot be read");
    const std::optional<std::string_view> last = string_at(piece, 0);
    text << last.value_or(as_text(piece));
    const Result<std::string_view> so_far = text.text();
    if (last || !so_far) return so_far;
  }
  return Error::of("a string has no end");
}

}  // namespace spoor
