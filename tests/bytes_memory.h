#pragma once

#include "target/memory.h"

namespace spoor {

// A process that has these bytes at address zero, and nothing else.
class BytesMemory final : public Memory {
 public:
  BytesMemory(const Architecture& machine, Bytes bytes) : Memory(machine), bytes_(bytes) {}

  bool read(uint64_t address, std::span<uint8_t> output) override {
    const std::optional<Bytes> part = slice(bytes_, address, output.size());
    if (part) std::copy(part->begin(), part->end(), output.begin());
    return part.has_value();
  }

 private:
  Bytes bytes_;
};

}  // namespace spoor
