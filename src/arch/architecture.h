// What an unwinder must know about a machine. Registers go by their DWARF numbers throughout.
#pragma once

#include <span>
#include <string_view>

#include "arch/machine.h"
#include "base/bytes.h"

namespace spoor {

// No machine here numbers a general register, or the return address, higher.
constexpr unsigned kMaxRegisters = 32;
constexpr uint8_t kNoRegister = 0xff;

namespace x86_64 {
enum : uint8_t { kRbx = 3, kRsi = 4, kRdi = 5, kRbp = 6, kRsp = 7, kRip = 16 };
}
namespace aarch64 {
enum : uint8_t { kFp = 29, kLr = 30, kSp = 31 };
}
namespace arm {
enum : uint8_t { kThumbFp = 7, kFp = 11, kSp = 13, kLr = 14, kPc = 15 };
}

struct Architecture {
  // Null for a machine whose stacks cannot be walked.
  static constexpr const Architecture* of(Machine machine);

  constexpr uint64_t address_mask() const { return address_size == 8 ? UINT64_MAX : UINT32_MAX; }
  constexpr bool has_link_register() const { return link_register != kNoRegister; }

  // A return address without its signature (AArch64) or its mark of Thumb code (Arm).
  constexpr uint64_t code_address(uint64_t value) const { return value & code_mask; }

  Machine machine;
  Endian byte_order;
  uint8_t address_size;
  uint8_t stack_pointer;
  uint8_t frame_pointer;
  uint8_t link_register;  // Where a call leaves its return address, unless it pushes it.
  uint32_t preserved;     // A bit for each register that a call leaves as it was.
  uint64_t code_mask;
  std::span<const std::string_view> register_names;  // The program counter is not among them.
  std::string_view pc_name;
};

namespace register_names {
inline constexpr std::string_view kX86[] = {"eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi"};
inline constexpr std::string_view kX86_64[] = {"rax", "rdx", "rcx", "rbx", "rsi", "rdi",
                                               "rbp", "rsp", "r8",  "r9",  "r10", "r11",
                                               "r12", "r13", "r14", "r15"};
inline constexpr std::string_view kArm[] = {"r0", "r1", "r2",  "r3",  "r4",  "r5", "r6", "r7",
                                            "r8", "r9", "r10", "r11", "r12", "sp", "lr"};
inline constexpr std::string_view kAArch64[] = {
    "x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
    "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
    "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp"};
inline constexpr std::string_view kS390[] = {"r0", "r1", "r2",  "r3",  "r4",  "r5",  "r6",  "r7",
                                             "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"};
}  // namespace register_names

inline constexpr Architecture kX86Architecture = {.machine = Machine::kX86,
                                                  .byte_order = Endian::little,
                                                  .address_size = 4,
                                                  .stack_pointer = 4,
                                                  .frame_pointer = 5,
                                                  .link_register = kNoRegister,
                                                  .preserved = 0xe8,
                                                  .code_mask = UINT32_MAX,
                                                  .register_names = register_names::kX86,
                                                  .pc_name = "eip"};

inline constexpr Architecture kX86_64Architecture = {.machine = Machine::kX86_64,
                                                     .byte_order = Endian::little,
                                                     .address_size = 8,
                                                     .stack_pointer = x86_64::kRsp,
                                                     .frame_pointer = x86_64::kRbp,
                                                     .link_register = kNoRegister,
                                                     .preserved = 0xf048,
                                                     .code_mask = UINT64_MAX,
                                                     .register_names = register_names::kX86_64,
                                                     .pc_name = "rip"};

inline constexpr Architecture kArmArchitecture = {.machine = Machine::kArm,
                                                  .byte_order = Endian::little,
                                                  .address_size = 4,
                                                  .stack_pointer = arm::kSp,
                                                  .frame_pointer = arm::kFp,
                                                  .link_register = arm::kLr,
                                                  .preserved = 0x0ff0,
                                                  .code_mask = UINT32_MAX - 1,
                                                  .register_names = register_names::kArm,
                                                  .pc_name = "pc"};

// Linux gives a process 48 bits of address unless it asks for more; a signature fills the rest.
inline constexpr Architecture kAArch64Architecture = {.machine = Machine::kAArch64,
                                                      .byte_order = Endian::little,
                                                      .address_size = 8,
                                                      .stack_pointer = aarch64::kSp,
                                                      .frame_pointer = aarch64::kFp,
                                                      .link_register = aarch64::kLr,
                                                      .preserved = 0x3ff80000,
                                                      .code_mask = UINT64_MAX >> 16,
                                                      .register_names = register_names::kAArch64,
                                                      .pc_name = "pc"};

inline constexpr Architecture kS390xArchitecture = {.machine = Machine::kS390,
                                                    .byte_order = Endian::big,
                                                    .address_size = 8,
                                                    .stack_pointer = 15,
                                                    .frame_pointer = 11,
                                                    .link_register = 14,
                                                    .preserved = 0x3fc0,
                                                    .code_mask = UINT64_MAX,
                                                    .register_names = register_names::kS390,
                                                    .pc_name = "pswa"};

constexpr const Architecture* Architecture::of(Machine machine) {
  switch (machine) {
    case Machine::kX86: return &kX86Architecture;
    case Machine::kX86_64: return &kX86_64Architecture;
    case Machine::kArm: return &kArmArchitecture;
    case Machine::kAArch64: return &kAArch64Architecture;
    case Machine::kS390: return &kS390xArchitecture;
    default: return nullptr;
  }
}

#if defined(__x86_64__)
inline constexpr const Architecture& kHost = kX86_64Architecture;
#elif defined(__aarch64__)
inline constexpr const Architecture& kHost = kAArch64Architecture;
#elif defined(__arm__)
inline constexpr const Architecture& kHost = kArmArchitecture;
#elif defined(__i386__)
inline constexpr const Architecture& kHost = kX86Architecture;
#elif defined(__s390x__)
inline constexpr const Architecture& kHost = kS390xArchitecture;
#else
#error "Stackspoor does not know this processor's registers"
#endif

}  // namespace spoor
