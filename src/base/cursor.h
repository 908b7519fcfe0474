// Reads untrusted bytes in sequence.
//
// Failure is sticky: a read past the end yields zero, moves to the end and clears ok(). A parser
// therefore reads a whole record and checks once, and `while (!at_end())` always terminates.
#pragma once

#include "base/bytes.h"

namespace spoor {

class Cursor {
 public:
  Cursor() = default;
  Cursor(Bytes bytes, Endian order)
      : begin_(bytes.data()), next_(begin_), end_(begin_ + bytes.size()), order_(order) {}
  Cursor(Bytes bytes, Endian order, uint64_t position) : Cursor(bytes, order) { skip(position); }

  bool ok() const { return ok_; }
  bool at_end() const { return next_ == end_; }
  Endian order() const { return order_; }
  size_t position() const { return static_cast<size_t>(next_ - begin_); }
  size_t remaining() const { return static_cast<size_t>(end_ - next_); }
  Bytes rest() const { return {next_, remaining()}; }

  void fail() {
    ok_ = false;
    next_ = end_;
  }

  void skip(uint64_t count) {
    if (count > remaining()) [[unlikely]] {
      return fail();
    }
    next_ += count;
  }

  void seek(uint64_t position) {
    if (!ok_) return;
    next_ = begin_;
    skip(position);
  }

  uint8_t u8() { return fixed<uint8_t>(); }
  uint16_t u16() { return fixed<uint16_t>(); }
  uint32_t u32() { return fixed<uint32_t>(); }
  uint64_t u64() { return fixed<uint64_t>(); }

  // An integer of one to eight bytes, such as an address or an offset.
  uint64_t unsigned_of(size_t size) {
    if (size == 4) return u32();
    if (size == 8) return u64();
    if (size > 8) fail();
    uint64_t value = 0;
    const Bytes digits = bytes(size);
    for (size_t i = 0; i < digits.size(); ++i) {
      value = value << 8 | digits[order_ == Endian::big ? i : size - 1 - i];
    }
    return value;
  }

  int64_t signed_of(size_t size) { return sign_extend(unsigned_of(size), size * 8); }

  uint64_t uleb() {
    if (next_ != end_ && *next_ < 0x80) [[likely]] {
      return *next_++;
    }
    size_t bits = 0;
    return leb(bits);
  }

  int64_t sleb() {
    size_t bits = 0;
    const uint64_t value = leb(bits);
    return sign_extend(value, bits);
  }

  Bytes bytes(uint64_t count) {
    const uint8_t* start = next_;
    skip(count);
    return ok_ ? Bytes(start, static_cast<size_t>(count)) : Bytes();
  }

  // A cursor over the next `count` bytes, which this one then passes. It inherits a failure.
  Cursor take(uint64_t count) {
    Cursor part(bytes(count), order_);
    part.ok_ = ok_;
    return part;
  }

  std::string_view c_string() {
    const std::optional<std::string_view> text = string_at(rest(), 0);
    skip(text ? text->size() + 1 : UINT64_MAX);
    return text.value_or(std::string_view());
  }

 private:
  template <class T>
  T fixed() {
    if (sizeof(T) > remaining()) [[unlikely]] {
      fail();
      return 0;
    }
    next_ += sizeof(T);
    return load<T>(next_ - sizeof(T), order_);
  }

  // Linkers pad these with redundant bytes, so any length is accepted and the excess dropped.
  uint64_t leb(size_t& bits) {
    uint64_t value = 0;
    while (next_ != end_) {
      const uint8_t byte = *next_++;
      if (bits < 64) {
        value |= uint64_t{byte & 0x7fU} << bits;
        bits += 7;
      }
      if (byte < 0x80) return value;
    }
    fail();
    return 0;
  }

  static int64_t sign_extend(uint64_t value, size_t bits) {
    if (bits == 0 || bits >= 64) return static_cast<int64_t>(value);
    return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
  }

  const uint8_t* begin_ = nullptr;
  const uint8_t* next_ = nullptr;
  const uint8_t* end_ = nullptr;
  Endian order_ = Endian::little;
  bool ok_ = true;
};

}  // namespace spoor
