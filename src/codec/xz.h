#pragma once

#include "base/bytes.h"
#include "support/arena.h"

namespace spoor {

// MiniDebugInfo holds only a symbol table: a few megabytes for the largest programs.
constexpr size_t kMaxXzOutput = 512 * kMiB;

Result<Bytes> decompress_xz(Arena& arena, Bytes input);

}  // namespace spoor
