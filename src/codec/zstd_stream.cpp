#include "codec/zstd_stream.h"

#if SPOOR_HAVE_ZSTD
#define ZSTD_STATIC_LINKING_ONLY  // For a context in memory of our own.
#include <zstd.h>
#endif

namespace spoor {

#if SPOOR_HAVE_ZSTD

Result<ZstdStream> ZstdStream::start(Arena& arena, Bytes input) {
  // The most that zstd itself accepts unasked. Only the part that a file uses is ever touched.
  constexpr size_t kMaxWindow = 128 * kMiB;
  const size_t size = ZSTD_estimateDStreamSize(kMaxWindow);
  void* memory = arena.allocate(size, alignof(std::max_align_t));
  void* context = memory != nullptr ? ZSTD_initStaticDStream(memory, size) : nullptr;
  if (context == nullptr) return Error::out_of_memory();
  return ZstdStream(context, input);
}

size_t ZstdStream::read(std::span<uint8_t> output) {
  ZSTD_inBuffer in{input_.data(), input_.size(), consumed_};
  ZSTD_outBuffer out{output.data(), output.size(), 0};
  while (out.pos < out.size && !is_damaged_) {
    const size_t before = in.pos + out.pos;
    is_damaged_ =
        ZSTD_isError(ZSTD_decompressStream(static_cast<ZSTD_DStream*>(context_), &out, &in)) != 0;
    if (in.pos + out.pos == before) break;
  }
  consumed_ = in.pos;
  return out.pos;
}

void ZstdStream::rewind() {
  ZSTD_DCtx_reset(static_cast<ZSTD_DStream*>(context_), ZSTD_reset_session_only);
  consumed_ = 0;
  is_damaged_ = false;
}

#else

Result<ZstdStream> ZstdStream::start(Arena& /*arena*/, Bytes /*input*/) {
  return Error::of("is compressed with zstd, which this build of Stackspoor lacks");
}
size_t ZstdStream::read(std::span<uint8_t> /*output*/) { return 0; }
void ZstdStream::rewind() {}

#endif

}  // namespace spoor
