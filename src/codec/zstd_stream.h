// A zstd file, decompressed a piece at a time in the memory that its window needs.
#pragma once

#include "base/bytes.h"
#include "support/arena.h"

namespace spoor {

class ZstdStream {
 public:
  static constexpr std::string_view kMagic = "\x28\xb5\x2f\xfd";

  static Result<ZstdStream> start(Arena& arena, Bytes input);

  // Fills `output`, and returns how much it wrote: less at the end of the data, or at damage.
  size_t read(std::span<uint8_t> output);
  void rewind();

  size_t consumed() const { return consumed_; }
  // Whether reading stopped at damage, as opposed to the end of the input.
  bool is_damaged() const { return is_damaged_; }

 private:
  ZstdStream(void* context, Bytes input) : context_(context), input_(input) {}

  void* context_;
  Bytes input_;
  size_t consumed_ = 0;
  bool is_damaged_ = false;
};

}  // namespace spoor
