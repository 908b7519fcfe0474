// The processors whose files can be read. A file for any other still yields names and lines.
#pragma once

#include <cstdint>
#include <string_view>

namespace spoor {

enum class Machine : uint8_t {
  kUnknown,
  kX86,
  kX86_64,
  kArm,
  kAArch64,
  kRiscV,
  kS390,
  kPowerPc,
  kPowerPc64,
  kMips,
  kLoongArch,
  kSparc,
  kBpf,
};

constexpr std::string_view name_of(Machine machine) {
  switch (machine) {
    case Machine::kX86: return "x86";
    case Machine::kX86_64: return "x86-64";
    case Machine::kArm: return "arm";
    case Machine::kAArch64: return "aarch64";
    case Machine::kRiscV: return "riscv";
    case Machine::kS390: return "s390";
    case Machine::kPowerPc: return "powerpc";
    case Machine::kPowerPc64: return "powerpc64";
    case Machine::kMips: return "mips";
    case Machine::kLoongArch: return "loongarch";
    case Machine::kSparc: return "sparc";
    case Machine::kBpf: return "bpf";
    case Machine::kUnknown: break;
  }
  return "unknown";
}

}  // namespace spoor
