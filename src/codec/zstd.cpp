#include "codec/zstd.h"

#include "support/arena.h"

#if SPOOR_HAVE_ZSTD
#define ZSTD_STATIC_LINKING_ONLY  // For a context in memory of our own.
#include <zstd.h>
#endif

namespace spoor {

#if SPOOR_HAVE_ZSTD

Status decompress_zstd(Bytes input, std::span<uint8_t> output) {
  Arena scratch;
  const size_t size = ZSTD_estimateDCtxSize();
  void* memory = scratch.allocate(size, alignof(std::max_align_t));
  ZSTD_DCtx* context = memory != nullptr ? ZSTD_initStaticDCtx(memory, size) : nullptr;
  if (context == nullptr) return Error::out_of_memory();
  const size_t written =
      ZSTD_decompressDCtx(context, output.data(), output.size(), input.data(), input.size());
  if (ZSTD_isError(written) != 0) return Error::of("compressed data is damaged");
  if (written != output.size()) return Error::of("compressed data ends early");
  return {};
}

#else

Status decompress_zstd(Bytes /*input*/, std::span<uint8_t> /*output*/) {
  return Error::of("is compressed with zstd, which this build of Stackspoor lacks");
}

#endif

}  // namespace spoor
