#include "codec/xz.h"

#if SPOOR_HAVE_LZMA
#include <lzma.h>
#endif

namespace spoor {

#if SPOOR_HAVE_LZMA

namespace {

constexpr uint64_t kMaxDecoderMemory = 128 * kMiB;  // `xz -9` needs 65.

void* allocate_in(void* arena, size_t count, size_t size) {
  return static_cast<Arena*>(arena)->allocate(count * size, alignof(std::max_align_t));
}

void leave_to_arena(void* /*arena*/, void* /*memory*/) {}

}  // namespace

Result<Bytes> decompress_xz(Arena& arena, Bytes input) {
  Arena scratch;
  const lzma_allocator allocator{allocate_in, leave_to_arena, &scratch};
  lzma_stream stream{};
  stream.allocator = &allocator;
  stream.next_in = input.data();
  stream.avail_in = input.size();
  lzma_ret outcome = lzma_stream_decoder(&stream, kMaxDecoderMemory, 0);

  std::span<uint8_t> output;
  while (outcome == LZMA_OK) {
    if (stream.avail_out == 0) {
      if (output.size() >= kMaxXzOutput) return Error::of("inflates to over the limit of 512 MiB");
      const size_t larger = std::max(2 * output.size(), 64 * kKiB);
      auto* grown = static_cast<uint8_t*>(arena.grow(output.data(), output.size(), larger, 1));
      if (grown == nullptr) return Error::out_of_memory();
      stream.next_out = grown + output.size();
      stream.avail_out = larger - output.size();
      output = {grown, larger};
    }
    outcome = lzma_code(&stream, LZMA_FINISH);
  }
  if (outcome == LZMA_MEM_ERROR) return Error::out_of_memory();
  if (outcome != LZMA_STREAM_END) return Error::of("compressed data is damaged");
  return output.first(output.size() - stream.avail_out);
}

#else

Result<Bytes> decompress_xz(Arena& /*arena*/, Bytes /*input*/) {
  return Error::of("is compressed with xz, which this build of Stackspoor lacks");
}

#endif

}  // namespace spoor
