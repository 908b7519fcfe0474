#pragma once

#include <span>

#include "base/bytes.h"
#include "base/result.h"

namespace spoor {

// Decompresses one or more frames into exactly `output`.
Status decompress_zstd(Bytes input, std::span<uint8_t> output);

}  // namespace spoor
