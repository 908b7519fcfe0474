// What the fuzz targets share. Each defines `fuzz`, and may ignore any error but must survive it.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "base/bytes.h"
#include "base/result.h"

namespace spoor {

Status fuzz(Bytes input);

inline void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "it should be that %s\n", what);
  std::abort();
}

// Reads every byte, so that AddressSanitizer sees a view that reaches too far.
inline void touch(std::string_view text) {
  volatile char sum = 0;
  for (const char byte : text) sum = static_cast<char>(sum ^ byte);
}

}  // namespace spoor

// NOLINTNEXTLINE(misc-definitions-in-headers): each target is one file.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  (void)spoor::fuzz({data, size});
  return 0;
}
