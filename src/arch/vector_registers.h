// The floating-point and vector registers of a stopped thread. No call preserves enough of them to
// be worth unwinding, so they serve the innermost frame alone.
#pragma once

#include <array>

#include "arch/architecture.h"

namespace spoor {

class VectorRegisters {
 public:
  static constexpr size_t kCount = 32;

  // `index` counts as the machine does: xmm0, v0, d0 or f0 is zero. `bytes` are as they would be
  // stored to memory, and at most sixteen.
  void set(size_t index, Bytes bytes) {
    std::copy(bytes.begin(), bytes.end(), values_[index].begin());
    sizes_[index] = static_cast<uint8_t>(bytes.size());
  }

  // Empty if it is not known, or if the DWARF number is of another kind of register.
  Bytes get(Machine machine, uint64_t number) const {
    const auto among = [&](uint64_t first, uint64_t count) { return number - first < count; };
    switch (machine) {
      case Machine::kX86_64: return among(17, 16) ? at(number - 17) : Bytes();
      case Machine::kX86: return among(21, 8) ? at(number - 21) : Bytes();
      case Machine::kAArch64: return among(64, 32) ? at(number - 64) : Bytes();
      case Machine::kArm:
        if (among(256, 32)) return at(number - 256);
        // s0 and s1 are the halves of d0.
        return among(64, 32) ? slice(at((number - 64) / 2), number % 2 * 4, 4).value_or(Bytes())
                             : Bytes();
      case Machine::kS390: {
        constexpr uint8_t kOrder[] = {0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15};
        return among(16, 16) ? at(kOrder[number - 16]) : Bytes();
      }
      default: return {};
    }
  }

 private:
  Bytes at(uint64_t index) const {
    return Bytes(values_[static_cast<size_t>(index)]).first(sizes_[static_cast<size_t>(index)]);
  }

  std::array<std::array<uint8_t, 16>, kCount> values_{};
  std::array<uint8_t, kCount> sizes_{};
};

}  // namespace spoor
