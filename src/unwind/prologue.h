// A rule for code that has no unwind table, from the code itself.
//
// It is read from the function's start, which the symbol table gives. On 32-bit Arm, where C code
// has no tables by default and frame pointers form no chain, the start is also searched for.
#pragma once

#include "unwind/arm_tables.h"

namespace spoor {

// What is known about the code around a frame.
struct CodeHints {
  AddressRange segment;
  std::optional<AddressRange> function;
  uint64_t entry_point = 0;
  std::optional<ArmEntry> arm_entry;
};

// A guess, which is yet to be checked against the stack.
std::optional<UnwindRule> rule_from_code(Memory& memory, const FrameState& frame,
                                         const CodeHints& hints);

}  // namespace spoor
